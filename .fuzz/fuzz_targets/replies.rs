#![no_main]

#[path = "../../tests/support/replies.rs"]
mod replies;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/server.rs"]
mod server;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    replies::probe(bytes);
});
