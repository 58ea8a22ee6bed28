//! The program that agents run as a hook.

fn main() -> std::process::ExitCode {
    recall_hooks::hook::main(&std::env::args_os().skip(1).collect::<Vec<_>>())
}
