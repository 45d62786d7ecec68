//! A baseline: every dataset in a random store with room.

use cumulo_model::Stream;
use cumulo_model::platform::DatacenterId;
use cumulo_sim::placement::{Choice, Layout, Output, Placement, Request};

use super::packing::Stores;

#[derive(Clone)]
pub(super) struct Random;

impl Placement for Random {
    fn place(&mut self, request: &Request, stream: &mut Stream) -> Option<Layout> {
        let stores = Stores::new(request);
        let packing = stores.pack(|room| {
            stores.largest_first(room, |_, load, room| {
                let mut fitting = room.ids().filter(|&store| stores.fits(load, store, room));
                fitting.nth(stream.below(fitting.clone().count()))
            })
        });
        Some(packing?.into_layout())
    }

    fn place_fixed(&mut self, choice: &Choice, stream: &mut Stream) -> DatacenterId {
        choice.stores[stream.below(choice.stores.len())]
    }

    fn stores_outputs(&self) -> bool {
        true
    }

    fn place_output(&mut self, _: &Output, choice: &Choice, stream: &mut Stream) -> Option<DatacenterId> {
        Some(self.place_fixed(choice, stream))
    }
}
