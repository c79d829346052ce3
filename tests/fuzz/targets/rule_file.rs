#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| gridrule::fuzzing::rule_file(data));
