//! The adapter for `ptspec validate --reader target/debug/examples/ptspec_adapter`.

#[path = "../tests/ptspec/reader.rs"]
mod reader;

use std::process::ExitCode;

// Exit 1 means that the file was refused. A panic exits with 101, and so counts as a crash.
fn main() -> ExitCode {
    let file = std::env::args_os().nth(1).expect("give the path of a checkpoint");
    match reader::read(file.as_ref()) {
        Ok(rows) => {
            rows.iter().for_each(|row| println!("{row}"));
            ExitCode::SUCCESS
        }
        Err(reason) => {
            eprintln!("{reason}");
            ExitCode::from(1)
        }
    }
}
