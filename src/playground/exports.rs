//! The WebAssembly module's two functions. It imports none.
//!
//! The host writes a request into the bytes of `buffer`, calls `respond`, and reads the reply from
//! the bytes of `buffer` again. No pointer comes in, so none is dereferenced here.

// An export needs `no_mangle`, which is unsafe only if two symbols have one name.
#![allow(unsafe_code)]

use std::cell::RefCell;

use super::Playground;
use crate::stack::deep;

thread_local! {
    static BYTES: RefCell<Vec<u8>> = RefCell::default();
    static PLAYGROUND: RefCell<Playground> = RefCell::default();
}

/// Gives the buffer this length, and says where it lies.
#[unsafe(no_mangle)]
extern "C" fn gridrule_buffer(length: usize) -> *mut u8 {
    BYTES.with_borrow_mut(|bytes| {
        bytes.resize(length, 0);
        bytes.as_mut_ptr()
    })
}

/// Replaces the request in the buffer by its reply, and gives that one's length.
#[unsafe(no_mangle)]
extern "C" fn gridrule_respond() -> usize {
    // This target does not tell how much stack is left, except on a segment that `deep` has made.
    let reply = deep(|| PLAYGROUND.with_borrow_mut(|playground| playground.respond(&BYTES.take())));
    let length = reply.len();
    BYTES.set(reply.into_bytes());
    length
}
