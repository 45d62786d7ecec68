//! workflow_files.
