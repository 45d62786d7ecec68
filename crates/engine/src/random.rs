//! Named random streams.

use std::cell::Cell;

use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};

thread_local! {
    static HAS_DRAWN: Cell<bool> = const { Cell::new(false) };
}

/// A hash that is the same on every machine and in every release: FNV-1a, then SplitMix64's mixer so
/// that names which differ in their last letter still spread over all 64 bits.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    let mut hash = bytes.iter().fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01b3)
    });
    hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    hash ^ (hash >> 31)
}

/// Random numbers that depend on a seed and a name alone.
///
/// Drawing from one stream never moves another, so rival policies meet the same workload.
#[derive(Clone, Debug)]
pub struct Stream(ChaCha8Rng);

impl Stream {
    /// The stream of this name under this seed.
    pub fn new(seed: u64, name: &str) -> Stream {
        Stream::numbered(seed, name, 0)
    }

    /// One of a family of streams, such as one for each VM of a group.
    pub fn numbered(seed: u64, name: &str, number: u64) -> Stream {
        let mut key = [0; 32];
        for (part, word) in key.chunks_exact_mut(8).zip([seed, stable_hash(name.as_bytes()), number]) {
            part.copy_from_slice(&word.to_le_bytes());
        }
        Stream(ChaCha8Rng::from_seed(key))
    }

    /// Does `work` on this thread, and says whether it drew from any stream, and so may depend on its seed.
    pub fn watch<T>(work: impl FnOnce() -> T) -> (T, bool) {
        let before = HAS_DRAWN.replace(false);
        let result = work();
        (result, HAS_DRAWN.replace(before || HAS_DRAWN.get()))
    }

    #[inline]
    fn generator(&mut self) -> &mut ChaCha8Rng {
        HAS_DRAWN.set(true);
        &mut self.0
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.generator().next_u64()
    }

    /// Uniform in [0, 1).
    pub fn uniform(&mut self) -> f64 {
        self.generator().random()
    }

    /// Uniform among `0..count`, or 0 if `count` is 0.
    pub fn below(&mut self, count: usize) -> usize {
        // One choice leaves nothing to chance. It still moves the stream on.
        let generator = if count > 1 { self.generator() } else { &mut self.0 };
        // Drawn as 64 bits whatever the width of `usize`.
        generator.random_range(0..count.max(1) as u64) as usize
    }

    /// Exponential with mean 1.
    pub fn exponential(&mut self) -> f64 {
        self.generator().sample(Exp1)
    }

    /// Normal with mean 0 and standard deviation 1.
    pub fn normal(&mut self) -> f64 {
        self.generator().sample(StandardNormal)
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
