//! The host's side of `printf`, `malloc` and grid synchronisation. The kernels only pass on bytes that the tests lay out.

use std::sync::{Arc, Mutex};

use wavelift::{Device, FailureKind, Stream};

use crate::{PROCESSORS, cause, load, words};

/// For one work-item: makes a hostcall of each eight words in turn, and leaves the reply in place of the first of them. That
/// first word is also joined with the number of the message in the previous reply.
const HOSTCALLS: &str = r#"
define amdgpu_kernel void @call(ptr addrspace(1) %requests, i32 %count, i32 %service, i64 %carried) {
entry:
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %field = getelementptr i8, ptr addrspace(4) %hidden, i32 80
  %buffer = load ptr addrspace(1), ptr addrspace(4) %field
  %header = load ptr addrspace(1), ptr addrspace(1) %buffer
  %payloads = getelementptr i8, ptr addrspace(1) %buffer, i32 8
  %payload = load ptr addrspace(1), ptr addrspace(1) %payloads
  %free = getelementptr i8, ptr addrspace(1) %buffer, i32 24
  %packet = load i64, ptr addrspace(1) %free
  %ready = getelementptr i8, ptr addrspace(1) %buffer, i32 32
  %control = getelementptr i8, ptr addrspace(1) %header, i32 20
  %fields = insertelement <6 x i32> <i32 0, i32 0, i32 1, i32 0, i32 poison, i32 1>, i32 %service, i32 4
  br label %send
send:
  %index = phi i32 [0, %entry], [%next, %answered]
  %previous = phi i64 [0, %entry], [%reply, %answered]
  %request = getelementptr <8 x i64>, ptr addrspace(1) %requests, i32 %index
  %words = load <8 x i64>, ptr addrspace(1) %request, align 8
  %first = extractelement <8 x i64> %words, i32 0
  %number = and i64 %previous, %carried
  %head = or i64 %first, %number
  %joined = insertelement <8 x i64> %words, i64 %head, i32 0
  store <8 x i64> %joined, ptr addrspace(1) %payload, align 8
  store <6 x i32> %fields, ptr addrspace(1) %header, align 8
  store atomic i64 %packet, ptr addrspace(1) %ready release, align 8
  br label %wait
wait:
  call void @llvm.amdgcn.s.sleep(i32 1)
  %flag = load atomic i32, ptr addrspace(1) %control acquire, align 4
  %is_done = icmp eq i32 %flag, 0
  br i1 %is_done, label %answered, label %wait
answered:
  %reply = load i64, ptr addrspace(1) %payload
  store i64 %reply, ptr addrspace(1) %request
  %next = add i32 %index, 1
  %is_last = icmp eq i32 %next, %count
  br i1 %is_last, label %end, label %send
end:
  ret void
}"#;

fn padded(text: &str) -> Vec<u64> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(8), 0);
    bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect()
}

/// Gives the last reply.
fn hostcalls(device: &Device, processor: &str, service: u32, requests: &[[u64; 8]]) -> wavelift::Result<u64> {
    let mut bytes: Vec<u8> = requests.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect();
    let kernel = load(device, processor, HOSTCALLS).function("call")?;
    let launch = kernel.launch(&[1], &[1]).buffer(&mut bytes).value((requests.len() as u32).to_le_bytes());
    launch.value(service.to_le_bytes()).value((!0xffu64).to_le_bytes()).run()?;
    Ok(u64::from_le_bytes(*bytes[64 * (requests.len() - 1)..].first_chunk().unwrap()))
}

/// What a message prints, and where.
fn printed(processor: &str, message: &[u64]) -> (Stream, String) {
    let (device, calls) = (Device::new(), Arc::new(Mutex::new(Vec::new())));
    let sink = calls.clone();
    device.set_output(move |stream, text| {
        sink.lock().unwrap().push((stream, String::from_utf8_lossy(text).into_owned()))
    });
    let piece = |words: &[u64]| {
        std::array::from_fn(
            |at| if at == 0 { 32 * words.len() as u64 } else { words.get(at - 1).copied().unwrap_or(0) },
        )
    };
    let mut pieces: Vec<[u64; 8]> = message.chunks(7).map(piece).collect();
    pieces[0][0] |= 1;
    pieces.last_mut().unwrap()[0] |= 2;
    let length = hostcalls(&device, processor, 2, &pieces).unwrap();
    let [call] = <[_; 1]>::try_from(calls.lock().unwrap().clone()).unwrap();
    assert_eq!(length, call.1.len() as u64);
    call
}

#[test]
fn a_hostcall_prints_a_message_of_several_pieces() {
    let message =
        [vec![1], padded("%s: assertion `%8s' failed in lane %d\n"), padded("kernel.hip"), padded("x < 3"), vec![7]];
    for processor in PROCESSORS {
        let expected = "kernel.hip: assertion `   x < 3' failed in lane 7\n";
        assert_eq!(printed(processor, &message.concat()), (Stream::Error, expected.into()));
    }
}

#[test]
fn conversions_are_those_of_c() {
    let floats = |values: &[f64]| values.iter().map(|value| value.to_bits()).collect::<Vec<_>>();
    let minus = |value: i64| -value as u64;
    let cases = [
        (
            "%d %u %hhd %hx %lld",
            vec![0xffff_ffff, minus(1), 200, 0x12345, minus(1 << 40)],
            "-1 4294967295 -56 2345 -1099511627776",
        ),
        ("%+05d|%-5d|% .3d|%#x|%#o|%.0d|", vec![42, 42, 7, 255, 8, 0], "+0042|42   | 007|0xff|010||"),
        ("%*d|%.*d|%c%%|%p|%p", vec![minus(3), 1, 2, 5, 65, 0x1000, 0], "1  |05|A%|0x1000|(nil)"),
        ("%f %.0f %#.0f %08.2f %5F", floats(&[0.1, 2.5, 3.0, -1.005, f64::INFINITY]), "0.100000 2 3. -0001.00   INF"),
        ("%e %.2E %05f", floats(&[0.0, 12345.678e100, -f64::NAN]), "0.000000e+00 1.23E+104  -nan"),
        (
            "%g %g %g %g %#g %.3g",
            floats(&[1e5, 1e6, 1e-4, 1.5e-5, 1.0, 999.9]),
            "100000 1e+06 0.0001 1.5e-05 1.00000 1e+03",
        ),
        ("%a %a %.1a %A", floats(&[1.0, 0.0, 1.999, 5e-324]), "0x1p+0 0x0p+0 0x2.0p+0 0X0.0000000000001P-1022"),
        ("too few: %d %d", vec![1], "too few: 1 "),
    ];
    for (format, arguments, expected) in cases {
        assert_eq!(
            printed("gfx942", &[vec![0], padded(format), arguments].concat()),
            (Stream::Output, expected.into())
        );
    }
}

#[test]
fn a_hostcall_allocates_and_frees() {
    let device = Device::new();
    let request = |address, size| hostcalls(&device, "gfx1100", 3, &[[address, size, 0, 0, 0, 0, 0, 0]]);
    let slab = request(0, 2 << 20).unwrap();
    assert_eq!((slab % (2 << 20), device.allocation_at(slab).unwrap().bytes), (0, 2 << 20));
    request(slab, 0).unwrap();
    assert!(cause(request(slab, 0)).ends_with("has been freed already"));
    assert_eq!(request(0, u64::MAX).unwrap(), 0);
    assert_eq!(cause(hostcalls(&device, "gfx1100", 1, &[[0; 8]])), "the simulator does not offer hostcall service 1");
}

/// What these records print, if the kernel traps after it has left them in the buffer.
fn buffered(entry: &str, records: &[u8]) -> String {
    let source = format!(
        "define amdgpu_kernel void @leave(ptr addrspace(1) %records) {{
           %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
           %field = getelementptr i8, ptr addrspace(4) %hidden, i32 72
           %buffer = load ptr addrspace(1), ptr addrspace(4) %field
           store i32 {size}, ptr addrspace(1) %buffer
           %start = getelementptr i8, ptr addrspace(1) %buffer, i32 8
           call void @llvm.memcpy.p1.p1.i32(ptr addrspace(1) %start, ptr addrspace(1) %records, i32 {size}, i1 false)
           call void @llvm.trap()
           ret void
         }}
         !llvm.printf.fmts = !{{!0}}
         !0 = !{{!\"{entry}\"}}",
        size = records.len()
    );
    let (kernel, text) = (load(&Device::new(), "gfx942", &source).function("leave").unwrap(), Mutex::new(Vec::new()));
    let launch =
        kernel.launch(&[1], &[1]).input(records).output(|_, more| text.lock().unwrap().extend_from_slice(more));
    assert_eq!(launch.try_run().unwrap_err().kind, FailureKind::Trap);
    String::from_utf8(text.into_inner().unwrap()).unwrap()
}

#[test]
fn a_buffer_prints_the_records_of_hip_and_of_opencl() {
    let dwords = |all: &[u32]| all.iter().flat_map(|dword| dword.to_le_bytes()).collect::<Vec<_>>();
    let hashed = dwords(&[20 << 2 | 2, 0xabc, 0, 5, 0]);
    let spelled = [dwords(&[20 << 2]), b"or %x\0\0\0".into(), dwords(&[255, 0])].concat();
    assert_eq!(buffered("0:0:abc,a:%d, ", &[hashed, spelled, dwords(&[0])].concat()), "a:5, or ff");
    let record = [dwords(&[1, 1, 2, 3, 0, 1.5f32.to_bits()]), b"abc\0".into()].concat();
    assert_eq!(buffered(r"1:3:16:4:4:%v3hld\5C72%.1f %s\5Cn", &record.repeat(2)), "1,2,3:1.5 abc\n".repeat(2));
}

#[test]
fn the_heap_lasts_and_a_cooperative_launch_counts_its_workgroups() {
    let source = "define amdgpu_kernel void @look(ptr addrspace(1) %out) {
        %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
        %grid_field = getelementptr i8, ptr addrspace(4) %hidden, i32 88
        %grid = load ptr addrspace(1), ptr addrspace(4) %grid_field
        %count_field = getelementptr i8, ptr addrspace(1) %grid, i32 40
        %count = load i32, ptr addrspace(1) %count_field
        %heap_field = getelementptr i8, ptr addrspace(4) %hidden, i32 96
        %heap = load ptr addrspace(1), ptr addrspace(4) %heap_field
        %old = atomicrmw add ptr addrspace(1) %heap, i32 %count monotonic
        atomicrmw umax ptr addrspace(1) %out, i32 %old monotonic
        ret void
    }";
    let device = Device::new();
    let (kernel, out) = (load(&device, "gfx942", source).function("look").unwrap(), device.allocate("out", 4).unwrap());
    (0..2).for_each(|_| drop(kernel.launch(&[3, 2], &[1]).pointer(out).cooperative().run().unwrap()));
    assert_eq!(words(&device, out, 1), [11 * 6]);
    assert!(kernel.launch(&[1], &[1]).pointer(out).run().unwrap_err().report().contains("needs a cooperative launch"));
}
