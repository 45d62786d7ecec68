//! Quick ways over the bytes that most of a JSON file is made of: indentation, plain strings, short decimals.

use wide::u8x16;

/// How many of the bytes come before the first quote, backslash or control character.
#[inline(always)]
pub(super) fn plain_bytes(chunk: [u8; 16]) -> usize {
    let bytes = u8x16::from(chunk);
    let is_control = bytes.min(u8x16::splat(b' ' - 1)).simd_eq(bytes);
    let stops = bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\')) | is_control;
    (stops.to_bitmask() | 1 << 16).trailing_zeros() as usize
}

/// Where the string that begins at `at` has its closing quote, unless it has an escape or runs into the last few bytes.
#[inline(always)]
pub(super) fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        let chunk = bytes.get(at..)?.first_chunk()?;
        let plain = plain_bytes(*chunk);
        at += plain;
        if plain < chunk.len() {
            return (chunk[plain] == b'"').then_some(at);
        }
    }
}

/// Passes over the spaces and line feeds from `at` on, except in the last few bytes.
#[inline(always)]
pub(super) fn past_blanks(bytes: &[u8], mut at: usize) -> usize {
    let blanks = |half: [u8; 16]| {
        let bytes = u8x16::from(half);
        (bytes.simd_eq(u8x16::splat(b' ')) | bytes.simd_eq(u8x16::splat(b'\n'))).to_bitmask()
    };
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk::<32>) {
        let halves = chunk.as_chunks().0;
        let count = (blanks(halves[0]) | blanks(halves[1]) << 16).trailing_ones() as usize;
        at += count;
        if count < chunk.len() {
            break;
        }
    }
    at
}

/// Whether a byte can be part of a number or a literal.
#[inline]
pub(super) fn belongs_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+')
}

/// The number at the start of `bytes` and its length, if it is at most 15 digits with at most one point. Its
/// digits and its power of ten are then exact floats, so their quotient is rounded as `str::parse` rounds.
#[inline]
pub(super) fn plain_decimal(bytes: &[u8]) -> Option<(f64, usize)> {
    let window: &[u8; 16] = bytes.first_chunk()?;
    let mut digits = 0_i64;
    let mut scale = 1_i64;
    let mut step = 1;
    for (length, &byte) in window.iter().enumerate() {
        match byte {
            b'0'..=b'9' => (digits, scale) = (digits * 10 + i64::from(byte - b'0'), scale * step),
            b'.' if step == 1 && length > 0 => step = 10,
            _ if length == 0 || belongs_in_word(byte) => break,
            _ => return Some((digits as f64 / scale as f64, length)),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use cumulo_model::Stream;

    use super::*;

    fn drawn<const LENGTH: usize>(random: &mut Stream, alphabet: &[u8]) -> [u8; LENGTH] {
        std::array::from_fn(|_| alphabet[random.below(alphabet.len())])
    }

    #[test]
    fn a_plain_decimal_is_what_the_standard_library_reads() {
        let mut random = Stream::new(1, "decimals");
        let mut found = 0;
        for _ in 0..20_000 {
            let bytes: [u8; 20] = drawn(&mut random, b"01234567890123456789..,}e-");
            if let Some((number, length)) = plain_decimal(&bytes) {
                assert_eq!(length, bytes.iter().take_while(|&&byte| belongs_in_word(byte)).count());
                assert_eq!(str::from_utf8(&bytes[..length]).unwrap().parse(), Ok(number));
                found += 1;
            }
        }
        assert!(found > 5000);
    }

    #[test]
    fn many_bytes_at_once_end_where_one_at_a_time_does() {
        let mut random = Stream::new(1, "bytes");
        for _ in 0..20_000 {
            let chunk = drawn(&mut random, b"aaaa    !#[]\"\\\0\x1f\x7f\x80\xa2\xdc\xff");
            let is_plain = |byte: &&u8| !matches!(byte, b'"' | b'\\' | ..b' ');
            assert_eq!(plain_bytes(chunk), chunk.iter().take_while(is_plain).count());
            let line: [u8; 64] = drawn(&mut random, b"                        \n\n\t!");
            assert_eq!(past_blanks(&line, 0), line.iter().take_while(|byte| b" \n".contains(byte)).count());
        }
    }
}
