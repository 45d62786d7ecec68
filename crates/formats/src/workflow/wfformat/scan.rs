//! Quick ways over the bytes that most of a JSON file is made of: indentation, plain strings, short decimals.

const ONES: u64 = u64::MAX / 255;

/// How many of eight bytes come before the first quote, backslash or control character.
#[inline]
pub(super) fn plain_bytes(chunk: [u8; 8]) -> usize {
    let word = u64::from_le_bytes(chunk);
    // A byte's top bit survives if the subtraction wrapped. A borrow can only spoil the bytes after it.
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
    // Flipping one bit makes a quote the space, which is just above the control characters.
    let quote_or_control = below(word ^ (ONES * u64::from(b'"' ^ b' ')), b'!');
    let backslash = below(word ^ (ONES * u64::from(b'\\')), 1);
    ((quote_or_control | backslash) & (ONES << 7)).trailing_zeros() as usize / 8
}

/// Passes over the spaces from `at` on, except in the last few bytes.
#[inline(never)]
pub(super) fn past_blanks(bytes: &[u8], mut at: usize) -> usize {
    while let Some(&chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let others = u128::from_le_bytes(chunk) ^ u128::from_le_bytes([b' '; 16]);
        let spaces = others.trailing_zeros() as usize / 8;
        at += spaces;
        if spaces < chunk.len() {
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
            let line: [u8; 32] = drawn(&mut random, b"            \t!");
            assert_eq!(past_blanks(&line, 0), line.iter().take_while(|&&byte| byte == b' ').count());
        }
    }
}
