//! The project's commands: demo, test, lint and package.
fn main() {}
