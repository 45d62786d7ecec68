//! The outlooks of one pool's VMs as a tree, so that a search passes over many VMs at once.

use cumulo_sim::workflow::Outlook;

/// Node 1 is the root, node `n` has the children `2n` and `2n + 1`, and the second half holds the VMs.
pub(super) struct Outlooks(Vec<Outlook>);

impl Outlooks {
    pub fn new(each: impl ExactSizeIterator<Item = Outlook>) -> Outlooks {
        let width = each.len().next_power_of_two();
        let mut nodes = vec![Outlook::NONE; 2 * width];
        for (node, outlook) in nodes[width..].iter_mut().zip(each) {
            *node = outlook;
        }
        for node in (1..width).rev() {
            nodes[node] = nodes[2 * node].or(nodes[2 * node + 1]);
        }
        Outlooks(nodes)
    }

    /// The best of them all.
    #[inline]
    pub fn best(&self) -> Outlook {
        self.0[1]
    }

    #[inline]
    pub fn set(&mut self, place: usize, outlook: Outlook) {
        let mut node = self.0.len() / 2 + place;
        self.0[node] = outlook;
        while node > 1 {
            self.0[node / 2] = self.0[node].or(self.0[node ^ 1]);
            node /= 2;
        }
    }

    /// The first place from `from` on whose outlook `will_do`. A better outlook must do whenever a worse one does.
    #[inline]
    pub fn first(&self, from: usize, will_do: impl Fn(Outlook) -> bool) -> Option<usize> {
        let width = self.0.len() / 2;
        let mut node = (from < width).then_some(width + from)?;
        loop {
            if !will_do(self.0[node]) {
                node = (node + 1) >> node.trailing_ones();
                if node == 1 {
                    return None;
                }
            } else if node < width {
                node *= 2;
            } else {
                return Some(node - width);
            }
        }
    }
}
