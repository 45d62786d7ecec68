//! The shapes of five scientific workflows.
//!
//! Mean run times and sizes are rounded from the Pegasus gallery's `Montage_100`, `CyberShake_100`,
//! `Epigenomics_46`, `Inspiral_1000` and `Sipht_60`. A stage that gathers from all tasks before it is measured
//! for each of its inputs, so it grows with the workflow.

use cumulo_engine::Distribution;

use super::sketch::Sketch;
use crate::workflow::DatasetId;

const KB: f64 = 1e3;
const MB: f64 = 1e6;
const GB: f64 = 1e9;

/// A kind of task: its name, mean seconds, their coefficient of variation, and mean bytes written.
#[derive(Clone, Copy)]
struct Stage(&'static str, f64, f64, f64);

impl Stage {
    /// Adds a task `STAGE-N` and returns its output.
    fn run(self, sketch: &mut Sketch, inputs: &[DatasetId]) -> DatasetId {
        let Stage(name, seconds, cv, bytes) = self;
        let number = sketch.next_task();
        let around = |mean| Distribution::LogNormal { mean, cv };
        let task = sketch.task(format_args!("{name}-{number}"), &around(seconds), inputs);
        sketch.dataset(format_args!("{name}-{number}.out"), &around(bytes), Some(task))
    }

    /// The stage with `count` times the work and the output.
    fn times(self, count: usize) -> Stage {
        Stage(self.0, self.1 * count as f64, self.2, self.3 * count as f64)
    }

    fn gather(self, sketch: &mut Sketch, inputs: &[DatasetId]) -> DatasetId {
        self.times(inputs.len()).run(sketch, inputs)
    }
}

/// Adds the initial dataset `KIND-N.in`, where N is its first reader.
fn initial(sketch: &mut Sketch, kind: &str, bytes: f64) -> DatasetId {
    let number = sketch.next_task();
    sketch.dataset(format_args!("{kind}-{number}.in"), &Distribution::Constant(bytes), None)
}

/// `total` in `parts` shares that differ by at most 1.
fn shares(total: usize, parts: usize) -> impl Iterator<Item = usize> {
    (0..parts).map(move |part| total / parts + usize::from(part < total % parts))
}

/// Images are projected, overlapping pairs are fitted, and one model corrects all images for the mosaic.
pub(super) fn montage(sketch: &mut Sketch, tasks: usize) {
    // An image takes two tasks and has about four overlaps. Six tasks stand alone.
    let images = ((tasks - 3) / 6).max(2);
    let overlaps = tasks - 6 - 2 * images;
    let header = initial(sketch, "region", 304.0);
    let project = |_| {
        let image = initial(sketch, "image", 4.2 * MB);
        Stage("mProjectPP", 13.5, 0.02, 8.3 * MB).run(sketch, &[header, image])
    };
    let projected: Vec<_> = (0..images).map(project).collect();
    // On a grid, an image overlaps those to its right, below it and on the two diagonals below.
    let row = images.isqrt();
    let fit = |overlap: usize| {
        let image = overlap % images;
        let step = [1, row, row + 1, row + images - 1, 2][overlap / images % 5];
        let other = (image + (step % images).max(1)) % images;
        Stage("mDiffFit", 10.6, 0.01, 290.0 * KB).run(sketch, &[header, projected[image], projected[other]])
    };
    let fits: Vec<_> = (0..overlaps).map(fit).collect();
    let table = Stage("mConcatFit", 0.08, 0.0, 210.0).gather(sketch, &fits);
    let model = Stage("mBgModel", 0.33, 0.0, 53.0).times(images).run(sketch, &[table]);
    let correct = |&image| Stage("mBackground", 10.8, 0.01, 8.3 * MB).run(sketch, &[image, model]);
    let corrected: Vec<_> = projected.iter().map(correct).collect();
    let index = Stage("mImgTbl", 0.48, 0.0, 360.0).gather(sketch, &corrected);
    let mosaic = Stage("mAdd", 0.6, 0.0, 8.7 * MB).times(images).run(sketch, &[header, index]);
    let small = Stage("mShrink", 0.43, 0.0, 170.0 * KB).times(images).run(sketch, &[mosaic]);
    Stage("mJPEG", 0.052, 0.0, 26.0 * KB).times(images).run(sketch, &[small]);
}

/// Each rupture's strain tensor is extracted and fans out to seismograms, whose peaks are then taken.
pub(super) fn cybershake(sketch: &mut Sketch, tasks: usize) {
    // A rupture has about six variations of two tasks each. One more rupture makes up an odd remainder.
    let fewest = ((tasks - 2) / 13).max(1);
    let ruptures = fewest + (tasks - fewest) % 2;
    let variations = (tasks - 2 - ruptures) / 2;
    let mut seismograms = Vec::new();
    let mut peaks = Vec::new();
    for count in shares(variations, ruptures) {
        let master = initial(sketch, "sgt", 40.0 * GB);
        let tensor = Stage("ExtractSGT", 152.0, 0.26, 450.0 * MB).run(sketch, &[master]);
        for _ in 0..count {
            let variation = initial(sketch, "variation", 3.7 * MB);
            let seismogram =
                Stage("SeismogramSynthesis", 43.3, 0.27, 24.0 * KB).run(sketch, &[tensor, variation]);
            seismograms.push(seismogram);
            peaks.push(Stage("PeakValCalcOkaya", 1.08, 0.25, 216.0).run(sketch, &[seismogram]));
        }
    }
    Stage("ZipSeis", 0.018, 0.0, 4.0 * KB).gather(sketch, &seismograms);
    Stage("ZipPSA", 0.0076, 0.0, 21.0).gather(sketch, &peaks);
}

/// Each lane of reads is split, its chunks go through four steps, and the maps are merged and piled up.
pub(super) fn epigenomics(sketch: &mut Sketch, tasks: usize) {
    const LAST_TASKS: usize = 3;
    // A lane takes two tasks and a chunk four. To meet the count, up to three steps of preparation are left out.
    let lanes = (tasks / 12).isqrt().max(1);
    let merges_lanes = lanes > 1;
    let chunk_tasks = tasks - 2 * lanes - LAST_TASKS + usize::from(!merges_lanes);
    let chunks = chunk_tasks.div_ceil(4);
    let mut steps_of_chunks = shares(chunk_tasks, chunks);
    let genome = initial(sketch, "genome", 1.27 * GB);
    let merge = Stage("mapMerge", 4.5, 0.3, 6.1 * MB);
    let mut merged = Vec::new();
    for count in shares(chunks, lanes) {
        let reads = initial(sketch, "lane", 58.0 * MB * count as f64);
        let number = sketch.next_task();
        let seconds = Distribution::LogNormal { mean: 7.3 * count as f64, cv: 0.22 };
        let split = sketch.task(format_args!("fastqSplit-{number}"), &seconds, &[reads]);
        let mut maps = Vec::new();
        for (chunk, steps) in steps_of_chunks.by_ref().take(count).enumerate() {
            let name = format_args!("fastqSplit-{number}-{chunk}.out");
            let raw = sketch.dataset(name, &Distribution::Constant(58.0 * MB), Some(split));
            let preparation = [
                Stage("filterContams", 8.1, 0.31, 29.0 * MB),
                Stage("sol2sanger", 1.9, 0.22, 25.0 * MB),
                Stage("fastq2bfq", 3.4, 0.3, 6.0 * MB),
            ];
            let prepared =
                preparation[4 - steps..].iter().fold(raw, |data, stage| stage.run(sketch, &[data]));
            maps.push(Stage("map", 3950.0, 0.26, 6.5 * MB).run(sketch, &[prepared, genome]));
        }
        merged.push(merge.gather(sketch, &maps));
    }
    let all = if merges_lanes { merge.times(chunks).run(sketch, &merged) } else { merged[0] };
    let index = Stage("maqindex", 0.005, 0.0, 79.0 * KB).times(chunks).run(sketch, &[all]);
    Stage("pileup", 1630.0, 0.0, 6.6 * MB).run(sketch, &[index, genome]);
}

/// In each group, blocks of data are searched, coincidences are found, and the search is repeated on those.
pub(super) fn ligo(sketch: &mut Sketch, tasks: usize) {
    let search = Stage("Inspiral", 463.0, 0.28, 310.0 * KB);
    let coincide = Stage("Thinca", 5.35, 0.04, 36.0 * KB);
    // A group has two `Thinca`s and about twelve blocks, which take two tasks in each round.
    for size in shares(tasks, ((tasks + 25) / 50).max(1)) {
        let pairs = (size - 2) / 2;
        let odd = size % 2;
        let mut frames = Vec::new();
        let mut triggers = Vec::new();
        for _ in 0..pairs / 2 {
            let frame = initial(sketch, "frames", 41.0 * MB);
            let bank = Stage("TmpltBank", 18.1, 0.02, 990.0 * KB).run(sketch, &[frame]);
            triggers.push(search.run(sketch, &[frame, bank]));
            frames.push(frame);
        }
        let coincidences = coincide.run(sketch, &triggers);
        triggers.clear();
        // What the size leaves over goes to the second round: a block is searched with one more bank, or twice.
        for (at, &frame) in frames.iter().cycle().take(pairs - pairs / 2).enumerate() {
            let bank = Stage("TrigBank", 5.1, 0.06, 13.0 * KB).run(sketch, &[coincidences]);
            let searches = if at == 0 { 1 + odd } else { 1 };
            triggers.extend((0..searches).map(|_| search.run(sketch, &[frame, bank])));
        }
        coincide.run(sketch, &triggers);
    }
}

/// Each replicon is searched on its own: twelve fixed tasks, and about seventeen that look for binding sites.
pub(super) fn sipht(sketch: &mut Sketch, tasks: usize) {
    let database = initial(sketch, "database", 250.0 * MB);
    for size in shares(tasks, ((tasks + 14) / 29).max(1)) {
        let genome = initial(sketch, "replicon", 6.9 * MB);
        let find_sites = |_| {
            let matrix = initial(sketch, "matrix", 170.0 * KB);
            Stage("Patser", 1.3, 0.21, 96.0 * KB).run(sketch, &[genome, matrix])
        };
        let sites: Vec<_> = (12..size).map(find_sites).collect();
        let sites = Stage("Patser_concate", 0.005, 0.21, 96.0 * KB).gather(sketch, &sites);
        let evidence = [
            Stage("Findterm", 1540.0, 0.18, 35.0 * MB).run(sketch, &[genome]),
            Stage("RNAMotif", 32.0, 0.24, 1.0 * MB).run(sketch, &[genome]),
            Stage("Transterm", 39.0, 0.16, 460.0 * KB).run(sketch, &[genome]),
            Stage("Blast", 2550.0, 0.19, 3.6 * MB).run(sketch, &[database]),
            genome,
        ];
        // From here on an output is as large as the part of it that later tasks read.
        let candidates = Stage("SRNA", 253.0, 0.19, 84.0 * KB).run(sketch, &evidence);
        let parsed = Stage("FFN_Parse", 1.3, 0.1, 730.0 * KB).run(sketch, &[candidates]);
        let findings = [
            Stage("Blast_candidate", 5.1, 0.02, 16.0 * KB).run(sketch, &[candidates]),
            Stage("Blast_QRNA", 1360.0, 0.04, 180.0 * KB).run(sketch, &[candidates, database]),
            Stage("Blast_synteny", 33.0, 0.0, 870.0 * KB).run(sketch, &[candidates, parsed]),
            Stage("Blast_paralogues", 6.2, 0.0, 520.0 * KB).run(sketch, &[candidates]),
            candidates,
            sites,
        ];
        Stage("SRNA_annotate", 2.0, 0.01, 1.2 * MB).run(sketch, &findings);
    }
}
