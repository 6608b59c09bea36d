//! Arrow and Parquet, in and out.

#![cfg(feature = "arrow")]

mod job;
mod parquet_files;
mod reading;
mod resuming;
mod support;
mod writing;
