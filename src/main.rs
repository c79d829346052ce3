//! The `gridrule` command.

#[global_allocator]
static ALLOCATOR: gridrule::cli::CountingAllocator = gridrule::cli::CountingAllocator;

fn main() -> std::process::ExitCode {
    gridrule::cli::main()
}
