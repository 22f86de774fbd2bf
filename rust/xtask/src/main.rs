//! The project's commands. `docs/contributing.md` describes them.

mod files;
mod godot;
mod library;
mod log;
mod process;
mod project;
mod test;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::test::Backend;

fn main() -> ExitCode {
    match run(&interface().get_matches()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn interface() -> Command {
    let flag = |name| Arg::new(name).long(name).action(ArgAction::SetTrue);
    let test = Command::new("test")
        .about("Runs the Rust tests, then the engine tests on both physics backends")
        .arg(Arg::new("filter").help("Runs only the tests with this in their names"))
        .arg(flag("engine").help("Skips the Rust tests"))
        .arg(
            Arg::new("backend")
                .long("backend")
                .value_parser(Backend::ALL.map(Backend::name))
                .help("Uses one physics backend only"),
        );
    Command::new("xtask")
        .bin_name("cargo xtask")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([test])
}

/// Returns whether the command passed.
fn run(matches: &ArgMatches) -> Result<bool> {
    match matches.subcommand() {
        Some(("test", arguments)) => {
            let only = arguments.get_one::<String>("backend");
            test::run(&test::Options {
                filter: arguments.get_one("filter").cloned().unwrap_or_default(),
                engine_only: arguments.get_flag("engine"),
                backends: Backend::ALL
                    .into_iter()
                    .filter(|backend| only.is_none_or(|name| name == backend.name()))
                    .collect(),
            })
        }
        _ => unreachable!("clap accepts only the commands above"),
    }
}
