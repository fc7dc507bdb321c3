//! Compiles neural networks into static-memory C.
