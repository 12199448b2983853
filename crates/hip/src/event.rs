//! Events. One has happened as soon as it is recorded, and the time between two is what the simulation took.

use std::ffi::c_uint;
use std::time::Instant;

use crate::error::{Code, Result};
use crate::ffi::Out;
use crate::handle::{Handle, Table};
use crate::report;
use crate::stream::{Capture, Stream};
use crate::work::Work;

const DISABLE_TIMING: c_uint = 2;
const RECORD_EXTERNAL: c_uint = 1;

#[derive(Clone)]
struct Event {
    keeps_time: bool,
    record: Record,
}

#[derive(Clone)]
enum Record {
    Never,
    At(Instant),
    Captured(Capture),
}

static EVENTS: Table<Event> = Table::new(Code::InvalidHandle);

fn create(flags: c_uint) -> Result<Handle> {
    Ok(EVENTS.add(Event { keeps_time: flags & DISABLE_TIMING == 0, record: Record::Never }))
}

pub fn stamp(event: Handle) -> Result {
    EVENTS.with(event, |event| event.record = Record::At(Instant::now()))
}

pub fn record(event: Handle, stream: Stream) -> Result {
    match stream.capture()? {
        Some(place) => EVENTS.with(event, |event| event.record = Record::Captured(place)),
        None => stamp(event),
    }
}

fn time(event: Handle) -> Result<Instant> {
    match EVENTS.get(event)? {
        Event { keeps_time: true, record: Record::At(time) } => Ok(time),
        Event { record: Record::Captured(_), .. } => Err(Code::CapturedEvent.into()),
        _ => Err(Code::InvalidHandle.because("the event keeps no time, or has not been recorded")),
    }
}

entry_points!(
    fn hipEventCreate(event: Out<Handle>) {
        event.set_with(|| create(0))
    }

    fn hipEventCreateWithFlags(event: Out<Handle>, flags: c_uint) {
        event.set_with(|| create(flags))
    }

    fn hipEventDestroy(event: Handle) {
        EVENTS.remove(event).map(drop)
    }

    #[also(hipEventRecord_spt)]
    fn hipEventRecord(event: Handle, stream: Stream) {
        record(event, stream)
    }

    fn hipEventRecordWithFlags(event: Handle, stream: Stream, flags: c_uint) {
        if flags == RECORD_EXTERNAL { stream.submit(Work::EventRecord(event)) } else { record(event, stream) }
    }

    #[also(hipEventQuery)]
    fn hipEventSynchronize(event: Handle) {
        EVENTS.with(event, |_| ())?;
        report::check_device()
    }

    fn hipEventElapsedTime(milliseconds: Out<f32>, start: Handle, stop: Handle) {
        let (start, stop) = (time(start)?, time(stop)?);
        // One of the two differences is zero.
        milliseconds.set(((stop - start).as_secs_f32() - (start - stop).as_secs_f32()) * 1000.0)
    }

    #[also(hipStreamWaitEvent_spt)]
    fn hipStreamWaitEvent(stream: Stream, event: Handle, _flags: c_uint) {
        match EVENTS.get(event)?.record {
            Record::Captured(place) => stream.join(place),
            Record::Never | Record::At(_) => stream.device().map(drop),
        }
    }
);
