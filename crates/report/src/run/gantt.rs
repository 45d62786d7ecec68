//! The Gantt chart: a bar for each piece of work while they can be told apart, and shades of load beyond that.

use std::collections::BTreeSet;

use cumulo_model::Time;
use cumulo_model::units::{Bytes, Duration};
use cumulo_sim::Workload;
use maud::html;

use super::timeline::{Activity, Layer, Place, Row, Span, Timeline, lanes};
use crate::chart::{Anchor, Canvas, Chart, INK, MARGIN, Scale, WIDE, colour, fitted, px, width_of};
use crate::units::{Show, Unit};

const MAX_BARS: usize = 4000;
const MAX_LANES: usize = 260;
const TRANSFER_LANES: usize = 4;
const TRANSFER_LANE: f64 = 4.0;
const SHADED_ROW: f64 = 15.0;
const SHADES: f64 = 6.0;
const GAP: f64 = 4.0;

fn fill(activity: Activity) -> &'static str {
    match activity {
        Activity::Leased => "#e9edf2",
        Activity::Booting => "#f4ec8c",
        Activity::Closing => "#cdbba7",
        Activity::Slowed => "#e3c4dc",
        Activity::Down => "#4d4d4d",
        Activity::Waiting => "#b4d7ee",
        Activity::Work(Workload::Workflows) => colour(0),
        Activity::Work(Workload::Tenants) => colour(2),
        Activity::Work(Workload::Hybrid) => "#882255",
        Activity::Work(Workload::MapReduce) => "#332288",
        Activity::Work(Workload::Index) => "#666633",
        Activity::Wasted => colour(3),
        Activity::Transfer => colour(1),
    }
}

/// A track's spans, the lane of each, and the number of lanes.
type Track<'a> = (&'a [Span], Vec<usize>, usize);

struct Gantt<'a> {
    timeline: &'a Timeline,
    canvas: Canvas,
    scale: Scale,
    /// Seconds in the scale's unit.
    unit: f64,
}

pub(super) fn chart(timeline: &Timeline) -> Chart {
    let mut rows: Vec<(&Row, Vec<Track>)> = timeline.rows.0.iter().map(|row| (row, Vec::new())).collect();
    let few =
        timeline.spans.len() <= MAX_BARS && rows.iter().all(|(row, _)| row.members == 1 || !row.has_vms());
    for track in timeline.tracks().take_while(|_| few) {
        let (lane_of, count) = lanes(track);
        rows[timeline.rows.position(track[0].place)].1.push((track, lane_of, count));
    }
    rows.retain(|(row, _)| row.has_vms() || !row.strips.is_empty());
    rows.sort_by_key(|(row, _)| !row.has_vms());
    let all_lanes: usize = rows.iter().map(|(_, tracks)| lanes_in(tracks, Layer::Work).max(1)).sum();
    let lane = (few && all_lanes <= MAX_LANES).then(|| (760.0 / all_lanes as f64).clamp(4.0, 18.0).floor());
    let height = |tracks: &[Track]| {
        lane.map_or(SHADED_ROW, |lane| {
            let transfers = lanes_in(tracks, Layer::Transfers).min(TRANSFER_LANES);
            (lane * lanes_in(tracks, Layer::Work) as f64 + TRANSFER_LANE * transfers as f64)
                .max(lane.max(12.0))
        })
    };

    let about = if lane.is_some() {
        ""
    } else {
        "too much to draw piece by piece: a deeper shade is a larger share of the row's slots"
    };
    let mut canvas = Canvas::new(WIDE, "Work by VM", about);
    let shown: BTreeSet<Activity> = rows.iter().flat_map(|(row, _)| row.strips.keys().copied()).collect();
    let shown: Vec<Activity> = shown.into_iter().collect();
    canvas.legend(&shown.iter().map(|activity| activity.name()).collect::<Vec<_>>(), |canvas, at, (x, y)| {
        canvas.rectangle((x - 8.0, x + 8.0), (y - 5.0, y + 5.0), fill(shown[at]), "");
    });
    let names = rows.iter().map(|(row, _)| width_of(&row.name)).fold(0.0, f64::max).min(170.0);
    let unit = Unit::Seconds.scaled(timeline.end.seconds());
    let mut scale = Scale::until(&unit.label("time"), timeline.end.seconds() / unit.size);
    scale.pixels = (MARGIN + names + 8.0, WIDE - 2.0 * MARGIN);
    let gap = if lane.is_some() { GAP } else { 2.0 };
    let mut y = canvas.top + 4.0;
    let bottom = y + rows.iter().map(|(_, tracks)| height(tracks) + gap).sum::<f64>();
    let total = scale.draw_below(&mut canvas, y, bottom);
    let mut gantt = Gantt { timeline, canvas, scale, unit: unit.size };
    for (row, tracks) in &rows {
        let band = (y, y + height(tracks));
        gantt.canvas.text(
            (MARGIN + names, (band.0 + band.1) / 2.0),
            Anchor::End,
            INK,
            &fitted(&row.name, names),
        );
        match lane {
            Some(lane) => gantt.draw_bars(tracks, band, lane),
            None => gantt.draw_shades(row, band),
        }
        y = band.1 + gap;
    }
    gantt.canvas.finish(total)
}

fn lanes_in(tracks: &[Track], layer: Layer) -> usize {
    tracks
        .iter()
        .filter(|(spans, ..)| spans[0].activity.layer() == layer)
        .map(|track| track.2)
        .max()
        .unwrap_or(0)
}

impl Gantt<'_> {
    fn x(&self, seconds: f64) -> f64 {
        self.scale.at(seconds / self.unit)
    }

    fn tip(&self, span: &Span) -> String {
        let [start, length] =
            [(Time::ZERO, span.start), (span.start, span.end)].map(|(from, to)| Duration::between(from, to));
        let source = span.source.map(|from| {
            format!("{} from {}, ", Bytes(span.size), Place::Node(from).name(&self.timeline.platform))
        });
        format!("{}: {}at {start} for {length}", self.timeline.name(span), source.unwrap_or_default())
    }

    fn draw_bars(&mut self, tracks: &[Track], band: (f64, f64), lane: f64) {
        let below_work = band.0 + lane * lanes_in(tracks, Layer::Work) as f64;
        let mut bars: Vec<(&Span, usize)> =
            tracks.iter().flat_map(|(spans, lanes, _)| spans.iter().zip(lanes.iter().copied())).collect();
        bars.sort_by_key(|(span, _)| span.activity);
        for (span, position) in bars {
            let (top, height) = match span.activity.layer() {
                Layer::State => (band.0, band.1 - band.0 + 1.0),
                Layer::Work => (band.0 + lane * position as f64, lane),
                Layer::Transfers => {
                    (below_work + TRANSFER_LANE * (position % TRANSFER_LANES) as f64, TRANSFER_LANE)
                }
            };
            let [held, left, right] = [span.held, span.start, span.end].map(|time| self.x(time.seconds()));
            let y = (top, top + height - 1.0);
            if span.held < span.start {
                self.canvas.rectangle((held, left), y, fill(Activity::Waiting), "");
            }
            // A sliver of space parts neighbours, and nothing is too brief to see.
            let least = if span.activity == Activity::Down { 2.5 } else { 0.7 };
            self.canvas.rectangle(
                (left, (right - 0.7).max(left + least)),
                y,
                fill(span.activity),
                &self.tip(span),
            );
            // The part before a slash names the workflow or the tenant, which neighbours share.
            let name = self.timeline.name(span);
            let fits = [name, name.rsplit('/').next().unwrap_or(name)]
                .into_iter()
                .find(|name| width_of(name) + 8.0 <= right - left);
            if let Some(name) = fits
                && lane >= 15.0
                && matches!(span.activity, Activity::Work(_) | Activity::Wasted)
            {
                self.canvas.text((left + 4.0, (y.0 + y.1) / 2.0), Anchor::Start, "#fff", name);
            }
        }
    }

    fn draw_shades(&mut self, row: &Row, band: (f64, f64)) {
        let split =
            if row.strips.contains_key(&Activity::Transfer) { band.1 - TRANSFER_LANE } else { band.1 };
        for (&activity, strip) in &row.strips {
            let (top, bottom) = match activity.layer() {
                Layer::State => band,
                Layer::Work => (band.0, split),
                Layer::Transfers => (split, band.1),
            };
            // Any activity at all gets the lightest shade, and a fault a good deal more.
            let least =
                if matches!(activity, Activity::Down | Activity::Wasted) { SHADES / 2.0 } else { 1.0 };
            let shade = |mean: f64| {
                if mean > 0.0 { (mean * SHADES).round().clamp(least, SHADES) as usize } else { 0 }
            };
            let means = strip.means(self.timeline.end);
            let mut paths = vec![String::new(); SHADES as usize + 1];
            let mut next = 0;
            for alike in means.chunk_by(|a, b| shade(a.1) == shade(b.1)) {
                next += alike.len();
                let end = means.get(next).map_or(self.timeline.end.seconds(), |bin| bin.0);
                paths[shade(alike[0].1)] += &format!(
                    "M{} {}H{}",
                    self.x(alike[0].0).round(),
                    px((top + bottom) / 2.0),
                    self.x(end).round()
                );
            }
            for (shade, path) in paths.iter().enumerate().skip(1).filter(|(_, path)| !path.is_empty()) {
                let opacity = format!("{:.2}", shade as f64 / SHADES);
                self.canvas.add(html! {
                    path d=(path) stroke=(fill(activity)) stroke-width=(bottom - top) stroke-opacity=(opacity) {}
                });
            }
        }
    }
}
