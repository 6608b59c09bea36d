//! Gives a model file to the loader, and anything else to the readers.

#![no_main]

#[path = "../tests/hostile/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match bytes.split_at_checked(16) {
    Some((header, body)) if header.starts_with(b"TSFMODEL") => exercise::loader(body),
    _ => exercise::readers(bytes),
});
