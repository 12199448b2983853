//! Streams. One that is not being captured does its work at once, which is one of the orders that a GPU may choose.

use std::cell::Cell;
use std::ffi::{c_int, c_uint};

use crate::device::Ordinal;
use crate::error::{Code, Error, Result};
use crate::ffi::{Address, In, Out};
use crate::handle::{Handle, Table};
use crate::work::{HostFunction, Work};
use crate::{graph, report};

const NON_BLOCKING: c_uint = 1;
const LEAST_PRIORITY: c_int = 1;
const GREATEST_PRIORITY: c_int = -1;

/// `hipStream_t`. Null, `hipStreamLegacy` and `hipStreamPerThread` all stand for a default stream of the calling thread.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Stream(Handle);

struct State {
    /// A default stream has none of its own.
    device: Option<Ordinal>,
    flags: c_uint,
    priority: c_int,
    capture: Option<Capture>,
}

/// A place in a graph that is being captured.
#[derive(Clone)]
pub struct Capture {
    graph: Handle,
    /// The stream that began it.
    origin: Handle,
    /// The nodes that the next one depends on.
    last: Vec<Handle>,
}

static STREAMS: Table<State> = Table::new(Code::InvalidHandle);

thread_local! {
    static DEFAULT: Cell<Handle> = const { Cell::new(Handle::NULL) };
    static CAPTURE_MODE: Cell<c_uint> = const { Cell::new(0) };
}

impl Stream {
    const PER_THREAD: Stream = Stream(Handle(2));

    fn create(flags: c_uint, priority: c_int) -> Result<Stream> {
        Code::InvalidValue.unless(flags <= NON_BLOCKING)?;
        let priority = priority.clamp(GREATEST_PRIORITY, LEAST_PRIORITY);
        Ok(Stream(STREAMS.add(State { device: Some(Ordinal::current()), flags, priority, capture: None })))
    }

    fn handle(self) -> Handle {
        if self.0 > Stream::PER_THREAD.0 {
            return self.0;
        }
        if DEFAULT.get() == Handle::NULL {
            DEFAULT.set(STREAMS.add(State { device: None, flags: 0, priority: 0, capture: None }));
        }
        DEFAULT.get()
    }

    fn with<R>(self, visit: impl FnOnce(&mut State) -> R) -> Result<R> {
        STREAMS.with(self.handle(), visit)
    }

    pub fn device(self) -> Result<Ordinal> {
        self.with(|state| state.device.unwrap_or_else(Ordinal::current))
    }

    pub fn capture(self) -> Result<Option<Capture>> {
        self.with(|state| state.capture.clone())
    }

    pub fn submit(self, work: Work) -> Result {
        let Some(capture) = self.capture()? else { return work.perform() };
        let node = graph::add_node(capture.graph, &capture.last, work)?;
        self.with(|state| state.capture = Some(Capture { last: vec![node], ..capture }))
    }

    /// Makes what follows depend on a place in a capture, which this stream thereby becomes part of.
    pub fn join(self, place: Capture) -> Result {
        // The capture may have ended since.
        if Stream(place.origin).capture().ok().flatten().is_none_or(|capture| capture.graph != place.graph) {
            return Ok(());
        }
        self.with(|state| {
            let own = state.capture.get_or_insert_with(|| place.clone());
            Code::StreamCaptureMerge.unless(own.graph == place.graph)?;
            own.last.extend(place.last);
            own.last.sort();
            own.last.dedup();
            Ok(())
        })?
    }

    fn begin_capture(self) -> Result {
        Code::IllegalState.unless(self.capture()?.is_none())?;
        let capture = Capture { graph: graph::create(), origin: self.handle(), last: Vec::new() };
        self.with(|state| state.capture = Some(capture))
    }
}

entry_points!(
    fn hipStreamCreate(stream: Out<Stream>) {
        stream.set_with(|| Stream::create(0, 0))
    }

    fn hipStreamCreateWithFlags(stream: Out<Stream>, flags: c_uint) {
        stream.set_with(|| Stream::create(flags, 0))
    }

    fn hipStreamCreateWithPriority(stream: Out<Stream>, flags: c_uint, priority: c_int) {
        stream.set_with(|| Stream::create(flags, priority))
    }

    /// Which compute units run a kernel changes only its speed.
    fn hipExtStreamCreateWithCUMask(stream: Out<Stream>, _words: u32, _mask: In<u32>) {
        stream.set_with(|| Stream::create(0, 0))
    }

    fn hipStreamDestroy(stream: Stream) {
        STREAMS.remove(stream.0).map(drop)
    }

    #[also(hipStreamSynchronize_spt, hipStreamQuery, hipStreamQuery_spt)]
    fn hipStreamSynchronize(stream: Stream) {
        Code::StreamCaptureUnsupported.unless(stream.capture()?.is_none())?;
        report::check_device()
    }

    #[also(hipStreamGetFlags_spt)]
    fn hipStreamGetFlags(stream: Stream, flags: Out<c_uint>) {
        flags.set(stream.with(|state| state.flags)?)
    }

    #[also(hipStreamGetPriority_spt)]
    fn hipStreamGetPriority(stream: Stream, priority: Out<c_int>) {
        priority.set(stream.with(|state| state.priority)?)
    }

    fn hipStreamGetDevice(stream: Stream, device: Out<Ordinal>) {
        device.set(stream.device()?)
    }

    fn hipStreamGetId(stream: Stream, id: Out<Handle>) {
        stream.device().and_then(|_| id.set(stream.handle()))
    }

    fn hipDeviceGetStreamPriorityRange(least: Out<c_int>, greatest: Out<c_int>) {
        least.offer(LEAST_PRIORITY);
        greatest.offer(GREATEST_PRIORITY);
        Ok(())
    }

    #[also(hipLaunchHostFunc_spt)]
    fn hipLaunchHostFunc(stream: Stream, function: Option<HostFunction>, argument: Address) {
        stream.submit(Work::Host(function.ok_or(Code::InvalidValue)?, argument))
    }

    /// Unlike a host function, a callback runs after a fault too, and is told of it.
    #[also(hipStreamAddCallback_spt)]
    fn hipStreamAddCallback(stream: Stream, callback: Option<extern "C" fn(Stream, Code, Address)>, argument: Address) {
        Code::StreamCaptureUnsupported.unless(stream.capture()?.is_none())?;
        let status = if let Err(Error::Answer(code, _)) = report::check_device() { code } else { Code::Success };
        callback.ok_or(Code::InvalidValue)?(stream, status, argument);
        Ok(())
    }

    fn hipStreamBeginCapture(stream: Stream, _mode: c_uint) {
        Code::StreamCaptureUnsupported.unless(stream.0 >= Stream::PER_THREAD.0)?;
        stream.begin_capture()
    }

    fn hipStreamBeginCapture_spt(stream: Stream, _mode: c_uint) {
        stream.begin_capture()
    }

    #[also(hipStreamEndCapture_spt)]
    fn hipStreamEndCapture(stream: Stream, graph: Out<Handle>) {
        let capture = stream.capture()?.ok_or(Code::IllegalState)?;
        Code::StreamCaptureUnmatched.unless(capture.origin == stream.handle())?;
        graph.set(capture.graph)?;
        for state in STREAMS.all().values_mut() {
            state.capture.take_if(|joined| joined.graph == capture.graph);
        }
        Ok(())
    }

    #[also(hipStreamIsCapturing_spt)]
    fn hipStreamIsCapturing(stream: Stream, is_active: Out<c_uint>) {
        is_active.set(stream.capture()?.is_some().into())
    }

    #[also(hipStreamGetCaptureInfo_spt)]
    fn hipStreamGetCaptureInfo(stream: Stream, is_active: Out<c_uint>, id: Out<Handle>) {
        let capture = stream.capture()?;
        is_active.set(capture.inspect(|capture| id.offer(capture.graph)).is_some().into())
    }

    /// The mode says which calls are forbidden during a capture. This runtime forbids none.
    fn hipThreadExchangeStreamCaptureMode(mode: Out<c_uint>) {
        mode.set(CAPTURE_MODE.replace(mode.get()?))
    }
);

#[unsafe(no_mangle)]
extern "C" fn hipGetStreamDeviceId(stream: Stream) -> Ordinal {
    stream.device().unwrap_or(Ordinal(-1))
}
