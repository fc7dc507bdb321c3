//! The passes of deeploy-opt.
