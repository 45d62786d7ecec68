//! An attempt's output, written to the file system one block at a time.

use cumulo_model::units::Bytes;
use smallvec::SmallVec;

use super::file_system::FileSystem;
use super::replica_placement::Replicas;
use super::workers::{WorkerId, Workers};
use crate::Cloud;

#[derive(Clone, Debug)]
pub(super) struct WrittenBlock {
    bytes: Bytes,
    /// Each with the incarnation that its VM was in.
    replicas: SmallVec<[(WorkerId, u32); 3]>,
}

impl WrittenBlock {
    pub fn bytes(&self) -> Bytes {
        self.bytes
    }

    pub fn surviving_replicas(&self, workers: &Workers, cloud: &Cloud) -> Replicas {
        let mut survivors = Replicas::new();
        for &(worker, incarnation) in &self.replicas {
            if workers.incarnation(worker, cloud) == incarnation {
                survivors.push(worker);
            }
        }
        survivors
    }
}

/// Its blocks join the file system only if the attempt commits.
#[derive(Clone, Debug, Default)]
pub(super) struct OutputWriter {
    left: Bytes,
    blocks: Vec<WrittenBlock>,
    /// Workers that crashed under it. It does not try them again, so it cannot retry for ever.
    excluded: Vec<WorkerId>,
}

impl OutputWriter {
    pub fn new(output: Bytes) -> OutputWriter {
        OutputWriter { left: output, ..OutputWriter::default() }
    }

    pub fn blocks(&self) -> &[WrittenBlock] {
        &self.blocks
    }

    pub fn written(&self) -> Bytes {
        self.blocks.iter().map(|block| block.bytes).sum()
    }

    /// The size and the pipeline of the next block, unless all is written.
    pub fn next_block(
        &mut self,
        writer: WorkerId,
        files: &mut FileSystem,
        workers: &Workers,
        cloud: &Cloud,
    ) -> Option<(Bytes, Replicas)> {
        if self.left == Bytes::ZERO {
            return None;
        }
        let usable = |worker| workers.is_open(worker, cloud) && !self.excluded.contains(&worker);
        let pipeline = files.choose_pipeline(writer, workers, usable);
        let bytes = self.left.min(files.block_size());
        self.left -= bytes;
        let replicas = pipeline.iter().map(|&worker| (worker, workers.incarnation(worker, cloud))).collect();
        self.blocks.push(WrittenBlock { bytes, replicas });
        Some((bytes, pipeline))
    }

    /// Takes back the latest block, since a worker in its pipeline has crashed.
    pub fn abandon_block(&mut self, workers: &Workers, cloud: &Cloud) {
        let Some(block) = self.blocks.pop() else { return };
        self.left += block.bytes;
        for (worker, _) in block.replicas {
            if !workers.is_up(worker, cloud) {
                self.excluded.push(worker);
            }
        }
    }
}
