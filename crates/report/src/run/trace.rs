//! `trace.json`, in the Trace Event Format that Perfetto and `chrome://tracing` open.
//!
//! Each VM, store and link is a process. Its threads are lanes, on which no two events overlap.

use std::fmt;
use std::io::{self, Write};

use serde_json::Value;

use super::timeline::{Activity, Layer, Place, Span, Timeline, lanes};

/// Nanoseconds, written as exact microseconds.
struct Micros(u64);

impl fmt::Display for Micros {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.0 / 1000, self.0 % 1000) {
            (whole, 0) => write!(out, "{whole}"),
            (whole, rest) => write!(out, "{whole}.{rest:03}"),
        }
    }
}

#[derive(Clone, Copy)]
struct Lane {
    process: usize,
    thread: usize,
}

fn write_metadata(
    out: &mut impl Write,
    lane: Lane,
    kind: &str,
    name: String,
    order: usize,
) -> io::Result<()> {
    let ids = format!(r#""ph":"M","pid":{},"tid":{}"#, lane.process, lane.thread);
    let name = Value::from(name);
    write!(out, ",\n{{\"name\":\"{kind}_name\",{ids},\"args\":{{\"name\":{name}}}}}")?;
    write!(out, ",\n{{\"name\":\"{kind}_sort_index\",{ids},\"args\":{{\"sort_index\":{order}}}}}")
}

fn write_span(out: &mut impl Write, timeline: &Timeline, lane: Lane, span: &Span) -> io::Result<()> {
    if span.held < span.start {
        write_span(out, timeline, lane, &Span::new(span.place, Activity::Waiting, span.held, span.start))?;
    }
    let Lane { process, thread } = lane;
    let start = Micros(span.start.nanos());
    let length = Micros(span.end.nanos_since(span.start));
    out.write_all(b",\n{\"name\":")?;
    serde_json::to_writer(&mut *out, timeline.name(span))?;
    write!(
        out,
        r#","cat":"{}","ph":"X","ts":{start},"dur":{length},"pid":{process},"tid":{thread}"#,
        span.activity.name()
    )?;
    if let Some(source) = span.source {
        let source = Value::from(Place::Node(source).name(&timeline.platform));
        write!(out, r#","args":{{"from":{source},"bytes":{}}}"#, span.size)?;
    }
    out.write_all(b"}")
}

pub(super) fn write(out: &mut impl Write, title: &str, timeline: &Timeline) -> io::Result<()> {
    // An event that is always there lets each of the others begin with a comma.
    let run = format!(
        r#"{{"name":"process_name","ph":"M","pid":1,"tid":1,"args":{{"name":{}}}}}"#,
        Value::from(title)
    );
    write!(out, "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{run}")?;
    // Processes and threads draw on one row of numbers, as they do in the systems that the format is for.
    let mut next = 2;
    let mut process = 0;
    let mut place = None;
    for track in timeline.tracks() {
        if place.replace(track[0].place) != Some(track[0].place) {
            process = next;
            next += 1;
            write_metadata(
                out,
                Lane { process, thread: process },
                "process",
                track[0].place.name(&timeline.platform),
                process,
            )?;
        }
        let (lane_of, count) = lanes(track);
        let noun = match track[0].activity.layer() {
            Layer::State => "state",
            Layer::Work => "work",
            Layer::Transfers => "incoming",
        };
        for lane in 0..count {
            write_metadata(
                out,
                Lane { process, thread: next + lane },
                "thread",
                noun.to_owned(),
                next + lane,
            )?;
        }
        for (span, lane) in track.iter().zip(lane_of) {
            write_span(out, timeline, Lane { process, thread: next + lane }, span)?;
        }
        next += count;
    }
    out.write_all(b"\n]}\n")
}
