//! Compiles a neural network into C, or runs single passes on it.

fn main() -> std::process::ExitCode {
    deeploy_opt::driver::opt::main()
}
