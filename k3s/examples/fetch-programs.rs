//! Prints the path of each program that is named, fetching it if it is not in the cache.

use std::process::ExitCode;

use applyrace_programs::{Program, Programs};

const KNOWN: [Program; 4] = [Program::Etcd, Program::KubeApiserver, Program::Helm, Program::Kubectl];

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let programs = Programs::new();
    for name in std::env::args().skip(1) {
        let Some(program) = KNOWN.into_iter().find(|program| program.name() == name) else {
            eprintln!("{name} is none of {}", KNOWN.map(Program::name).join(", "));
            return ExitCode::FAILURE;
        };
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
