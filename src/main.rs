//! The `gridrule` command.

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: gridrule::cli::HugePages = gridrule::cli::HugePages::new();

// With the unwinder linked in, each start loads one shared library fewer: a fifth of a millisecond.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the block is empty, and only names a library")]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

fn main() -> std::process::ExitCode {
    gridrule::cli::main()
}
