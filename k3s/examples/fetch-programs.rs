//! Prints the paths of etcd and kube-apiserver, fetching them if they are not in the cache.

use std::process::ExitCode;

use applyrace_programs::{Program, Programs};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let programs = Programs::new();
    for program in [Program::Etcd, Program::KubeApiserver] {
        match programs.path(program).await {
            Ok(path) => println!("{}", path.display()),
            Err(error) => {
                eprintln!("{error}");
                return ExitCode::FAILURE;
            }
        }
    }
    ExitCode::SUCCESS
}
