#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| gridrule::fuzzing::grid_file(data));
