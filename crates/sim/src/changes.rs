//! Which of some numbered things have changed since they were last looked at.

/// Numbers, each listed at most once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    listed: Vec<u32>,
    is_listed: Vec<bool>,
}

impl Changes {
    #[inline]
    pub fn mark(&mut self, number: u32) {
        if self.is_listed.len() <= number as usize {
            self.is_listed.resize(number as usize + 1, false);
        }
        if !std::mem::replace(&mut self.is_listed[number as usize], true) {
            self.listed.push(number);
        }
    }

    #[inline]
    pub fn drain(&mut self, mut look_at: impl FnMut(u32)) {
        for number in self.listed.drain(..) {
            self.is_listed[number as usize] = false;
            look_at(number);
        }
    }
}
