//! The Gantt chart: a bar for each piece of work while they can be told apart, and shades of load beyond that.
//!
//! It is complete as it stands. The `data-` attributes and the classes are for `zoom.js`, which lays it out anew.

use std::collections::BTreeSet;
use std::ops::Range;

use cumulo_model::Time;
use cumulo_model::units::{Bytes, Duration};
use cumulo_sim::Workload;
use maud::{Markup, PreEscaped, html};

use super::timeline::{Activity, Layer, Place, Row, Span, Timeline, lanes, slot_ranges};
use crate::chart::{Anchor, Canvas, Chart, INK, MARGIN, Scale, WIDE, colour, fitted, px, width_of};
use crate::document::plain;
use crate::units::{Show, Unit, counted};

const MAX_BARS: usize = 4000;
const TRANSFER_LANES: usize = 4;
const TRANSFER_LANE: f64 = 4.0;
const SHADED_ROW: f64 = 15.0;
const SHADES: f64 = 6.0;
const GAP: f64 = 4.0;
/// The height that all VMs' slots share, within the limits for one slot and for one VM.
const ALL_SLOTS: f64 = 480.0;
const MAX_SLOT: f64 = 18.0;
const MIN_ROW: f64 = 14.0;
/// A lower bar has no room for its name.
const MIN_NAMED: f64 = 13.0;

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

/// A row, the spans that are drawn in it one by one, and the heights of its two parts.
struct Band<'a> {
    row: &'a Row,
    tracks: Vec<&'a [Span]>,
    work: f64,
    transfers: f64,
}

struct Gantt<'a> {
    timeline: &'a Timeline,
    scale: Scale,
    /// Seconds in the scale's unit.
    unit: f64,
    shapes: String,
    /// The names on the bars, each at its place.
    names: Vec<((f64, f64), &'a str)>,
}

fn bands(timeline: &Timeline, is_detailed: bool) -> Vec<Band<'_>> {
    let band = |row| Band { row, tracks: Vec::new(), work: SHADED_ROW, transfers: 0.0 };
    let mut bands: Vec<Band> = timeline.rows.0.iter().map(band).collect();
    if is_detailed {
        let slots: f64 = timeline.rows.0.iter().filter(|row| row.has_vms()).map(|row| row.slots).sum();
        for band in &mut bands {
            let height = band.row.slots * (ALL_SLOTS / slots).min(MAX_SLOT);
            band.work = if band.row.has_vms() { height.round().max(MIN_ROW) } else { 0.0 };
        }
        for track in timeline.tracks() {
            let band = &mut bands[timeline.rows.position(track[0].place)];
            band.tracks.push(track);
            if track[0].activity.layer() == Layer::Transfers {
                band.transfers =
                    band.transfers.max(TRANSFER_LANE * lanes(track).1.min(TRANSFER_LANES) as f64);
            }
        }
    }
    bands.retain(|band| band.row.has_vms() || !band.row.strips.is_empty());
    bands.sort_by_key(|band| !band.row.has_vms());
    bands
}

impl Band<'_> {
    fn height(&self) -> f64 {
        (self.work + self.transfers).max(MIN_ROW)
    }
}

fn heading(bands: &[Band], is_detailed: bool) -> Canvas {
    let about = "too much to draw piece by piece: a deeper shade is a larger share of the row's slots";
    let mut canvas = Canvas::new(WIDE, "Work by VM", if is_detailed { "" } else { about });
    let shown: BTreeSet<Activity> = bands.iter().flat_map(|band| band.row.strips.keys().copied()).collect();
    let shown: Vec<Activity> = shown.into_iter().collect();
    let names: Vec<&str> = shown.iter().map(|activity| activity.name()).collect();
    canvas.group("legend", |canvas| {
        canvas.legend(&names, |canvas, at, (x, y)| {
            canvas.rectangle((x - 8.0, x + 8.0), (y - 5.0, y + 5.0), fill(shown[at]), "");
        });
    });
    canvas
}

pub(super) fn chart(timeline: &Timeline) -> Chart {
    let is_detailed = timeline.spans.len() <= MAX_BARS
        && timeline.rows.0.iter().all(|row| row.members == 1 || !row.has_vms());
    let bands = bands(timeline, is_detailed);
    let mut canvas = heading(&bands, is_detailed);
    let names = bands.iter().map(|band| width_of(&band.row.name)).fold(0.0, f64::max).min(170.0);
    let unit = Unit::Seconds.scaled(timeline.end.seconds());
    let end = if timeline.end > Time::ZERO { timeline.end.seconds() / unit.size } else { 1.0 };
    let mut scale = Scale::until(&unit.label("time"), end);
    scale.pixels = (px(MARGIN + names + 8.0), WIDE - 2.0 * MARGIN);
    let gap = if is_detailed { GAP } else { 2.0 };
    let top = canvas.top + 4.0;
    let bottom = top + bands.iter().map(|band| band.height() + gap).sum::<f64>();
    let total = canvas.group("axis", |canvas| scale.draw_below(canvas, top, bottom));
    let mut gantt = Gantt { timeline, scale, unit: unit.size, shapes: String::new(), names: Vec::new() };
    let mut y = top;
    for band in &bands {
        canvas.text(
            (MARGIN + names, y + band.height() / 2.0),
            Anchor::End,
            INK,
            &fitted(&band.row.name, names),
        );
        if is_detailed {
            gantt.draw_bars(band, y);
        } else {
            gantt.draw_shades(band.row, (y, y + band.height()));
        }
        y += band.height() + gap;
    }
    let Gantt { scale, shapes, names, .. } = gantt;
    canvas.add(html! {
        g.plot data-left=(scale.pixels.0) data-right=(scale.pixels.1) data-top=(top) data-bottom=(bottom)
            data-end=(end) data-label=(scale.label) { (PreEscaped(shapes)) }
    });
    canvas.group("names", |canvas| {
        for (place, name) in names {
            canvas.text(place, Anchor::Start, "#fff", name);
        }
    });
    Chart { zooms: true, ..canvas.finish(total) }
}

impl<'a> Gantt<'a> {
    fn x(&self, seconds: f64) -> f64 {
        self.scale.at(seconds / self.unit)
    }

    fn add(&mut self, shape: Markup) {
        self.shapes += &shape.0;
    }

    fn tip(&self, span: &Span, row: &Row) -> String {
        let name = self.timeline.name(span);
        let times = format!(
            "at {} for {}",
            Duration::between(Time::ZERO, span.start),
            Duration::between(span.start, span.end)
        );
        if let Some(from) = span.source {
            return format!(
                "{name}: {} from {}, {times}",
                Bytes(span.size),
                Place::Node(from).name(&self.timeline.platform)
            );
        }
        if span.activity.layer() != Layer::Work {
            return format!("{name}: {times}");
        }
        let mut tip = format!(
            "{name}: {times}, on {} of the {} of {}",
            span.size,
            counted(row.slots as usize, "slot"),
            row.name
        );
        if span.held < span.start {
            tip += &format!(", after holding them for {}", Duration::between(span.held, span.start));
        }
        if !matches!(span.activity, Activity::Work(_)) {
            tip += &format!(" ({})", span.activity.name());
        }
        tip
    }

    fn draw_bar(
        &mut self,
        times: Range<Time>,
        (top, bottom): (f64, f64),
        activity: Activity,
        tip: &str,
        name: Option<&'a str>,
    ) {
        let [from, to] = [times.start, times.end].map(|time| time.seconds() / self.unit);
        let left = self.scale.at(from);
        // A sliver of space parts neighbours, and nothing is too brief or too narrow to see.
        let least = if activity == Activity::Down { 2.5 } else { 0.7 };
        let width = (self.scale.at(to) - left - 0.7).max(least);
        let height = if bottom - top >= 3.0 { bottom - top - 1.0 } else { (bottom - top).max(0.7) };
        let name = name.filter(|_| height >= MIN_NAMED);
        self.add(html! {
            rect x=(px(left)) y=(px(top)) width=(px(width)) height=(px(height)) fill=(fill(activity))
                data-from=(from) data-to=(to) data-name=[name.map(plain)] { title { (plain(tip)) } }
        });
        // The part before a slash names the workflow or the tenant, which neighbours share.
        let forms = name.into_iter().flat_map(|name| [name, name.rsplit('/').next().unwrap_or(name)]);
        let fitting = forms.into_iter().find(|name| width_of(name) + 8.0 <= width);
        self.names.extend(fitting.map(|name| ((left + 4.0, top + height / 2.0), name)));
    }

    /// The top and bottom of each piece of each of a track's spans.
    fn heights(band: &Band, track: &[Span], top: f64) -> Vec<Vec<(f64, f64)>> {
        match track[0].activity.layer() {
            Layer::State => vec![vec![(top, top + band.height() + 1.0)]; track.len()],
            Layer::Work => {
                let y = |slot: u64| top + band.work * slot as f64 / band.row.slots;
                let pieces = |ranges: Vec<Range<u64>>| match &ranges[..] {
                    [] => vec![(y(0), y(1))],
                    _ => ranges.iter().map(|range| (y(range.start), y(range.end))).collect(),
                };
                slot_ranges(track, band.row.slots as u64).into_iter().map(pieces).collect()
            }
            Layer::Transfers => {
                let y = |lane: usize| top + band.work + TRANSFER_LANE * (lane % TRANSFER_LANES) as f64;
                lanes(track).0.into_iter().map(|lane| vec![(y(lane), y(lane) + TRANSFER_LANE)]).collect()
            }
        }
    }

    fn draw_bars(&mut self, band: &Band, top: f64) {
        let tracks = band.tracks.iter();
        let mut bars: Vec<_> =
            tracks.flat_map(|track| track.iter().zip(Gantt::heights(band, track, top))).collect();
        bars.sort_by_key(|(span, _)| span.activity);
        for (span, pieces) in bars {
            let tip = self.tip(span, band.row);
            let is_named = matches!(span.activity, Activity::Work(_) | Activity::Wasted);
            for y in pieces {
                if span.held < span.start {
                    self.draw_bar(span.held..span.start, y, Activity::Waiting, &tip, None);
                }
                self.draw_bar(
                    span.start..span.end,
                    y,
                    span.activity,
                    &tip,
                    is_named.then(|| self.timeline.name(span)),
                );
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
                self.add(html! {
                    path d=(path) stroke=(fill(activity)) stroke-width=(bottom - top) stroke-opacity=(opacity) {}
                });
            }
        }
    }
}
