//! Answers the requests that waves make of the host.
//!
//! A wave takes a packet from a stack of free ones, fills in eight words for each lane, pushes it on the stack of ready
//! ones, and sleeps until the host clears the packet's flag. The simulator looks whenever a wave sleeps, so the doorbell
//! has no mailbox and raises no interrupt.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::{printf, read, write};
use crate::bits::{field, set_bits};
use crate::dispatch::Dispatch;
use crate::fault::{Problem, Result};
use crate::lock;
use crate::memory::{AddressSpace, Region};

/// Offsets in the buffer. The doorbell and the packets follow its fields.
const HEADERS_POINTER: u64 = 0;
const PAYLOADS_POINTER: u64 = 8;
const DOORBELL_POINTER: u64 = 16;
const FREE_STACK: u64 = 24;
const READY_STACK: u64 = 32;
const INDEX_MASK: u64 = 40;
const DOORBELL: u64 = 64;
const HEADERS: u64 = 128;

/// Offsets in a packet's header.
const NEXT: u64 = 0;
const ACTIVE_LANES: u64 = 8;
const SERVICE: u64 = 16;
const CONTROL: u64 = 20;
const HEADER_BYTES: u64 = 24;
const LANE_BYTES: u64 = 64;
const PAYLOAD_BYTES: u64 = 64 * LANE_BYTES;

const SERVICE_PRINTF: u64 = 2;
const SERVICE_DEVICE_MEMORY: u64 = 3;

/// The first word of a piece of a message has these flags, the number of words that follow, and the message's number.
const BEGINS: u64 = 1;
const ENDS: u64 = 2;
const LENGTH_AT: u32 = 5;
const NUMBER_AT: u32 = 8;

/// The calls of `printf` that have come in part.
#[derive(Default)]
struct Messages {
    open: FxHashMap<u64, Vec<u8>>,
    begun: u64,
}

pub struct Hostcall {
    pub address: u64,
    messages: Mutex<Messages>,
}

fn packets(buffer: &Region) -> u64 {
    (buffer.size - HEADERS) / (HEADER_BYTES + PAYLOAD_BYTES)
}

fn payloads(buffer: &Region) -> u64 {
    HEADERS + packets(buffer) * HEADER_BYTES
}

/// A pointer to a packet is its index with a tag above it. Zero ends a stack, so each starts with a tag of one.
fn prepare(buffer: &Region) {
    let packets = packets(buffer);
    let fields = [
        (HEADERS_POINTER, buffer.base + HEADERS),
        (PAYLOADS_POINTER, buffer.base + payloads(buffer)),
        (DOORBELL_POINTER, buffer.base + DOORBELL),
        (FREE_STACK, packets),
        (INDEX_MASK, packets - 1),
    ];
    let links = (1..packets).map(|index| (HEADERS + (index - 1) * HEADER_BYTES + NEXT, packets + index));
    fields.into_iter().chain(links).for_each(|(offset, value)| write(buffer, offset, 8, value));
}

fn refusal(cause: String) -> Box<Problem> {
    Problem::Service(cause).into()
}

impl Hostcall {
    /// Each wave that is under way may hold a packet, and the libraries never look whether one is left.
    pub fn new(space: &mut AddressSpace, waves: u64) -> std::result::Result<Self, String> {
        let packets = (waves.min(Dispatch::MAX_RESIDENT_WAVES) + 1).next_power_of_two();
        let size = HEADERS + packets * (HEADER_BYTES + PAYLOAD_BYTES);
        Ok(Self { address: space.add_on_demand("the hostcall buffer", size, prepare)?, messages: Mutex::default() })
    }

    pub fn answer(&self, space: &AddressSpace, dispatch: &Dispatch) -> Result<bool> {
        let Some(buffer) = space.own(self.address) else { return Ok(false) };
        let mut pointer = buffer.update(self.address + READY_STACK, 8, |_| 0);
        for answered in 0..=packets(buffer) {
            if pointer == 0 {
                return Ok(answered != 0);
            }
            let index = pointer % packets(buffer);
            let header = HEADERS + index * HEADER_BYTES;
            pointer = read(buffer, header + NEXT, 8);
            for lane in set_bits(read(buffer, header + ACTIVE_LANES, 8)) {
                let slot = payloads(buffer) + index * PAYLOAD_BYTES + lane as u64 * LANE_BYTES;
                let words = std::array::from_fn(|word| read(buffer, slot + 8 * word as u64, 8));
                let reply = match read(buffer, header + SERVICE, 4) {
                    SERVICE_PRINTF => self.add_to_message(words, dispatch)?,
                    SERVICE_DEVICE_MEMORY => allocate_or_free(space, words)?,
                    other => return Err(refusal(format!("the simulator does not offer hostcall service {other}"))),
                };
                write(buffer, slot, 8, reply);
            }
            write(buffer, header + CONTROL, 4, 0);
        }
        Err(refusal("the stack of hostcall packets has no end".into()))
    }

    /// The reply is the first word for the next piece, or at the end what `printf` returns.
    fn add_to_message(&self, [mut head, words @ ..]: [u64; 8], dispatch: &Dispatch) -> Result<u64> {
        let mut messages = lock(&self.messages);
        if head & BEGINS != 0 {
            head = field(head & !BEGINS, 0, NUMBER_AT) | messages.begun << NUMBER_AT;
            messages.begun += 1;
            messages.open.insert(head >> NUMBER_AT, Vec::new());
        }
        let unknown = || refusal("a hostcall continues a message that has not begun".into());
        let mut message = messages.open.remove(&(head >> NUMBER_AT)).ok_or_else(unknown)?;
        message.extend(words[..field(head, LENGTH_AT, 3) as usize].iter().flat_map(|word| word.to_le_bytes()));
        if head & ENDS == 0 {
            messages.open.insert(head >> NUMBER_AT, message);
            return Ok(head);
        }
        drop(messages);
        Ok(printf::print_message(&message, dispatch) as u64)
    }
}

/// Serves the slabs and the large blocks of the device's `malloc`. It hears of a lack of memory through a null pointer.
fn allocate_or_free(space: &AddressSpace, [address, size, ..]: [u64; 8]) -> Result<u64> {
    match address {
        0 => Ok(space.device.allocate("memory from the device's malloc".into(), size).unwrap_or(0)),
        _ => space.device.free(address).map(|()| 0).map_err(|cause| refusal(format!("a wrong call of free: {cause}"))),
    }
}
