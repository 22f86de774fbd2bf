//! `cargo xtask`: parses the command line and calls the module of the chosen command.
//! `docs/contributing.md` describes the commands.

mod api;
mod backend;
mod bench;
mod cross;
mod demo;
mod emulate;
mod files;
mod gdtoolkit;
mod godot;
mod layers;
mod library;
mod lint;
mod log;
mod manifest;
mod package;
mod process;
mod project;
mod python;
mod test;
mod tour;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::backend::Backend;

fn main() -> ExitCode {
    match run(&command_line().get_matches()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn command_line() -> Command {
    let flag = |name| Arg::new(name).long(name).action(ArgAction::SetTrue);
    let backend = Arg::new("backend")
        .long("backend")
        .value_parser(Backend::ALL.map(Backend::name))
        .help("Uses one physics backend only");
    let test = Command::new("test")
        .about("Runs the Rust tests, then the engine tests on both physics backends")
        .arg(Arg::new("filter").help("Runs only the tests with this in their names"))
        .arg(flag("engine").help("Skips the Rust tests"))
        .arg(&backend);
    let bench = Command::new("bench")
        .about("Times the addon's nodes beside Godot's own, with the release library")
        .arg(Arg::new("filter").help("Runs only the benchmarks with this in their names"))
        .arg(&backend);
    let soak = Command::new("soak")
        .about("Lets sixteen clients play for 30 simulated minutes, with the release library")
        .arg(&backend);
    let demo = Command::new("demo")
        .about("Starts the demo, or runs its tour headless when there is no display")
        .arg(
            Arg::new("arguments")
                .num_args(..)
                .trailing_var_arg(true)
                .allow_hyphen_values(true)
                .help(
                    "Godot's arguments, then the demo's: --host, --join [address], --server, \
                     --port <number>, --bind <address>, --delay <ms>, --loss <percent>",
                ),
        );
    let lint = Command::new("lint")
        .about("Checks the format, lints and types of all Rust and GDScript")
        .arg(flag("fix").help("Formats the code first"));
    let package = Command::new("package")
        .about("Writes the addon's zip to dist, and proves it")
        .arg(flag("all").help("Builds for Windows, macOS and Linux, from Linux"));
    let emulate = Command::new("emulate")
        .about("Runs the builds for other platforms under Wine and qemu, on Linux")
        .subcommand_required(true)
        .subcommands([
            Command::new("bits").about("Compares seeded runs on x86-64, arm64 and Windows"),
            Command::new("windows").about("Loads the package's DLL and runs the Rust tests"),
            Command::new("arm64").about("Plays the demo's tour with the package").arg(&backend),
        ]);
    let api = Command::new("api").about("Rewrites docs/api.txt, the listing of the public API");
    Command::new("xtask")
        .bin_name("cargo xtask")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([demo, test, lint, bench, soak, package, emulate, api])
}

/// Runs the chosen command, and returns whether it passed.
fn run(matches: &ArgMatches) -> Result<bool> {
    match matches.subcommand() {
        Some(("test", arguments)) => test::run(&test::TestOptions {
            filter: filter(arguments),
            engine_only: arguments.get_flag("engine"),
            backends: backends(arguments),
        }),
        Some(("bench", arguments)) => {
            bench::run(&filter(arguments), &backends(arguments)).map(|()| true)
        }
        Some(("soak", arguments)) => test::soak(backends(arguments)[0]),
        // The arguments bypass clap, which would drop a `--`. Godot needs that separator.
        Some(("demo", _)) => demo::run(std::env::args_os().skip(2)).map(|()| true),
        Some(("lint", arguments)) => lint::run(arguments.get_flag("fix")),
        Some(("package", arguments)) => package::run(arguments.get_flag("all")).map(|()| true),
        Some(("emulate", arguments)) => match arguments.subcommand() {
            Some(("bits", _)) => emulate::compare_bits(),
            Some(("windows", _)) => emulate::windows().map(|()| true),
            Some(("arm64", arguments)) => emulate::arm64(&backends(arguments)).map(|()| true),
            _ => unreachable!("clap accepts only the runs above"),
        },
        Some(("api", _)) => api::run().map(|()| true),
        _ => unreachable!("clap accepts only the commands above"),
    }
}

fn filter(arguments: &ArgMatches) -> String {
    arguments.get_one("filter").cloned().unwrap_or_default()
}

/// The backend that `--backend` names, or both without that option.
fn backends(arguments: &ArgMatches) -> Vec<Backend> {
    let only = arguments.get_one::<String>("backend");
    Backend::ALL.into_iter().filter(|it| only.is_none_or(|name| name == it.name())).collect()
}
