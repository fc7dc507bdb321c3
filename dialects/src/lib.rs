//! The IR of deeploy-opt.

pub mod ir;
