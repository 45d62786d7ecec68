//! The default: initial data in the first store with room, and outputs on their VM.

use cumulo_model::Stream;
use cumulo_sim::placement::{Layout, Placement, Request};

#[derive(Clone)]
pub(super) struct Local;

impl Placement for Local {
    fn places_each_alone(&self) -> bool {
        true
    }

    fn place(&mut self, request: &Request, _: &mut Stream) -> Option<Layout> {
        let mut room = request.room.clone();
        let homes = request.datasets.entries().map(|(id, dataset)| {
            dataset.home.or(dataset.from).or_else(|| {
                let store = room.ids().find(|&store| request.fits(id, store, &room))?;
                room[store] -= dataset.size;
                Some(store)
            })
        });
        Some(Layout { homes: homes.collect::<Option<_>>()?, ..Layout::default() })
    }
}
