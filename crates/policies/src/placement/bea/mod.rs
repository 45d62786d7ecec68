//! Clustering by the bond energy algorithm: correlate the datasets, put correlated ones side by side, and
//! cut that order until its pieces fit the stores.

mod allocate;
mod correlation;
mod cut;
mod figure;
mod matrix;
mod order;

use cumulo_model::Stream;
use cumulo_model::outcome::Figure;
use cumulo_model::platform::DatacenterId;
use cumulo_sim::placement::{Choice, InitialId, Layout, Output, Placement, Request};

use super::online;
use super::packing::{Packing, Stores, freest};
use super::reads::Reads;
use correlation::{Item, Items};
use cut::Cutter;

/// Whose correlation, measure of a cut and online score are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// Zhao et al. weigh datasets by size.
    Zhao,
    /// Yuan et al. count tasks.
    Yuan,
}

/// Where the clusters went.
pub(super) struct Clustering {
    pub packing: Packing,
    /// The clusters that no store holds on to. None is empty.
    pub leaves: Vec<Vec<InitialId>>,
    figures: Vec<Figure>,
}

impl Clustering {
    pub fn into_layout(self) -> Layout {
        Layout { figures: self.figures, ..self.packing.into_layout() }
    }
}

/// The offline stage.
pub(super) fn cluster(stores: &Stores, reads: &Reads, method: Method) -> Option<Clustering> {
    let request = stores.request;
    let items = Items::new(request, reads);
    let mut matrix = items.correlate(request, reads, method);
    let order = order::by_bond_energy(&mut matrix);
    let ordered = matrix.reordered(&order);
    let unit = if method == Method::Zhao { (items.unit as f64 / 1e6, "MB") } else { (1.0, "shared tasks") };
    let figures =
        if request.details { figure::before_and_after(&matrix, &ordered, unit) } else { Vec::new() };
    drop(matrix);
    let line: Vec<Item> = order.iter().map(|&item| items.list[item]).collect();
    let mut leaves = Vec::new();
    let packing = stores.pack(|room| {
        let (homes, found) = allocate::allocate(stores, &line, Cutter::new(&ordered, method), room)?;
        leaves = found;
        Some(homes)
    })?;
    if packing.fell_back {
        leaves = line.iter().filter_map(|item| Some(vec![item.dataset()?])).collect();
    }
    Some(Clustering { packing, leaves, figures })
}

/// The policies `bea` and `yuan`.
#[derive(Clone)]
pub(super) struct Bea(pub Method);

impl Placement for Bea {
    fn place(&mut self, request: &Request, _: &mut Stream) -> Option<Layout> {
        cluster(&Stores::new(request), &Reads::new(request), self.0).map(Clustering::into_layout)
    }

    fn place_fixed(&mut self, choice: &Choice, _: &mut Stream) -> DatacenterId {
        freest(choice)
    }

    fn stores_outputs(&self) -> bool {
        true
    }

    fn place_output(&mut self, output: &Output, choice: &Choice, _: &mut Stream) -> Option<DatacenterId> {
        Some(online::best_scoring(output, choice, self.0))
    }
}
