//! Compiles, builds and runs a neural network, and checks its outputs.

fn main() -> std::process::ExitCode {
    deeploy_opt::driver::run::main()
}
