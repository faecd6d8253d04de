//! Checks what frames say of a queue by following each message, where the search counts reads.

use itertools::Itertools;

use super::backlog::Port;
use crate::analysis::execution::{Frames, Picos, writer};
use crate::design::Design;

/// Whether no more than `most` messages wait at once, for the reads that are over by `until`.
pub fn holds_at_most(
    design: &Design,
    frames: &Frames,
    until: Picos,
    port: &Port,
    most: u64,
) -> bool {
    let reads = &frames.runs[port.reader];
    let reads = &reads[..reads.partition_point(|read| read.settled <= until)];
    // When each message can first be there and when it surely is: as times, or as numbers of reads.
    let (mut coming, mut come) = (Vec::new(), Vec::new());
    for &stream in &port.streams {
        let mut read = 0;
        for (run, &write) in frames.runs[writer(design, stream)].iter().enumerate() {
            if port.dispatches {
                coming.push(write.release);
                come.push(frames.arrival(stream, run).settled);
                continue;
            }
            let there = write.settled + frames.open_ended_delay(stream, write).unwrap_or(0);
            let is_awaited = |read: usize| {
                design.streams[stream].is_blocking()
                    && frames.awaited_in_order(stream, port.reader, read) >= Some(run)
            };
            while read < reads.len() && reads[read].start < there && !is_awaited(read) {
                read += 1;
            }
            coming.push(reads.partition_point(|read| read.settled <= write.start) as Picos);
            come.push(read as Picos);
        }
    }
    let mut gone = Picos::MIN;
    let leaving = come.into_iter().sorted_unstable().map(|there| {
        gone = match (port.dispatches, port.queue.takes_all) {
            (true, _) => there,
            (false, true) => there + 1,
            (false, false) => there.max(gone) + 1,
        };
        gone
    });
    let end = if port.dispatches { until } else { reads.len() as Picos };
    let coming = coming.into_iter().sorted_unstable().take_while(|&first| first < end);
    coming.skip(most as usize).zip(leaving).all(|(comes, is_gone)| is_gone <= comes)
}

#[test]
fn bounds_on_a_queue_and_a_flow_that_are_too_small_are_not_confirmed() {
    use super::latency::{Course, Timing};
    use crate::analysis::execution::Paces;

    const MS: Picos = 1_000_000_000;
    let model = "
    package Model public
      thread Tx features o: out event data port; properties Period => 5 ms; end Tx;
      thread Rx features i: in event data port {Dequeue_Protocol => AllItems;};
        properties Period => 10 ms; end Rx;
      process Top end Top;
      process implementation Top.impl
        subcomponents tx: thread Tx; rx: thread Rx; connections c: port tx.o -> rx.i;
      end Top.impl;
    end Model;";
    let design = crate::analysis::certify::tests::design(model, "Top.impl");
    let (paces, options) = (Paces::of_design(&design), Default::default());
    let ports = super::backlog::ports(&design, &paces, design.streams.indices());
    let frames = Frames::new(&design, &paces, 30 * MS);
    assert_eq!(
        [4, 3].map(|it| holds_at_most(&design, &frames, 30 * MS, &ports[0], it)),
        [true, false]
    );

    let courses = [Course::between(&design, 0_usize.into(), 1_usize.into()).unwrap()];
    let timing = Timing::new(&design, &paces, &courses, &options).unwrap();
    assert_eq!([20 * MS, 20 * MS - 1].map(|it| timing.confirms(&courses[0], it)), [true, false]);
}
