//! Looks up each byte of a slice in a table, a vector at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

/// Sets `to[i] = table[from[i]]`. The slices have one length.
pub(crate) fn translate(table: &[u8; 256], from: &[u8], to: &mut [u8]) {
    assert_eq!(from.len(), to.len());
    dispatch!(Level::new(), simd => translate_with(simd, table, from, to));
}

#[inline(always)]
fn translate_with<S: Simd>(simd: S, table: &[u8; 256], from: &[u8], to: &mut [u8]) {
    // The oldest x86 level has no byte shuffle, and shares its width with the next.
    let has_shuffle = S::u8s::LEN > 16 || cfg!(target_arch = "aarch64");
    let done = if has_shuffle { from.len() - from.len() % S::u8s::LEN } else { 0 };
    if S::u8s::LEN == 64 {
        by_halves(simd, table, &from[..done], &mut to[..done]);
    } else {
        by_sixteenths(simd, table, &from[..done], &mut to[..done]);
    }
    for (to, &from) in to[done..].iter_mut().zip(&from[done..]) {
        *to = table[usize::from(from)];
    }
}

/// With 64 lanes, one shuffle reaches half of the table.
#[inline(always)]
fn by_halves<S: Simd>(simd: S, table: &[u8; 256], from: &[u8], to: &mut [u8]) {
    let [a, b, c, d] = [0, 64, 128, 192].map(|at| S::u8s::from_slice(simd, &table[at..at + 64]));
    for (from, to) in from.chunks_exact(64).zip(to.chunks_exact_mut(64)) {
        let bytes = S::u8s::from_slice(simd, from);
        let index = bytes & 127;
        let (low, high) = (a.concat_swizzle_dyn(b, index), c.concat_swizzle_dyn(d, index));
        bytes.simd_eq(index).select(low, high).store_slice(to);
    }
}

/// A narrower shuffle reaches 16 entries, so only the parts of the table in use are visited.
#[inline(always)]
fn by_sixteenths<S: Simd>(simd: S, table: &[u8; 256], from: &[u8], to: &mut [u8]) {
    let lanes = S::u8s::LEN;
    // As signed bytes, the marks for halos, which count down from 255, lie beside the small values.
    let signed = from.iter().map(|byte| byte.cast_signed());
    let (least, most) = signed.fold((127, -128), |(low, high), b| (b.min(low), b.max(high)));
    for (from, to) in from.chunks_exact(lanes).zip(to.chunks_exact_mut(lanes)) {
        let bytes = S::u8s::from_slice(simd, from);
        let (part_of, index) = (bytes & 0xF0, bytes & 0x0F);
        let mut found = bytes;
        for part in ((least >> 4)..(most >> 4) + 1).map(|part| part.cast_unsigned() % 16) {
            let entries = u8x16::from_slice(simd, &table[usize::from(part) * 16..][..16]);
            let entries = S::u8s::block_splat(entries).swizzle_dyn_within_blocks(index);
            found = part_of.simd_eq(part * 16).select(entries, found);
        }
        found.store_slice(to);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_and_byte_is_looked_up() {
        let table = std::array::from_fn(|i| (i * 37 + 11) as u8);
        for length in (0..200).chain([1024]) {
            let from: Vec<u8> = (0..length).map(|i| (i * 7 + length) as u8).collect();
            let wanted: Vec<u8> = from.iter().map(|&byte| table[usize::from(byte)]).collect();
            let mut to = vec![0; length];
            translate(&table, &from, &mut to);
            assert_eq!(to, wanted);

            let whole = length - length % 64;
            let mut to = vec![0; whole];
            dispatch!(Level::new(), simd => by_sixteenths(simd, &table, &from[..whole], &mut to));
            assert_eq!(to, wanted[..whole]);
        }
    }
}
