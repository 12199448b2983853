//! As much of HIP as the example calls, with the simulator for a GPU. With `BROKEN_GPU` set it spoils one bit.

#![expect(unsafe_code, reason = "it stands in for a C library")]

use std::ffi::{c_char, c_int, c_uint};
use std::sync::Mutex;

use wavelift::{CodeObject, Launch};

static MODULE: Mutex<Option<CodeObject>> = Mutex::new(None);

/// What a device pointer points to.
type Buffer = Vec<u8>;

macro_rules! succeeds {
    ($($name:ident($($parameter:ident: $ty:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $ty),*) -> c_int {
            $body
            0
        }
    )*};
}

succeeds! {
    hipInit(_flags: c_uint) {}
    hipDeviceSynchronize() {}
    hipModuleUnload(_module: usize) {}
    hipModuleGetFunction(_function: usize, _module: usize, _name: *const c_char) {}
    hipFree(_buffer: Box<Buffer>) {}
    hipMalloc(buffer: &mut *mut Buffer, size: usize) {
        *buffer = Box::into_raw(Box::new(vec![0; size]));
    }
    hipGetDeviceProperties(properties: &mut [u8; 792], _device: c_int) {
        properties[396..][..13].copy_from_slice(b"gfx942:xnack-");
    }
    hipMemcpy(to: *mut u8, from: *const u8, size: usize, kind: c_int) {
        match kind {
            1 => unsafe { (*to.cast::<Buffer>()).as_mut_ptr().copy_from(from, size) },
            _ => unsafe { to.copy_from((*from.cast::<Buffer>()).as_ptr(), size) },
        }
    }
    hipModuleLoadData(_module: usize, image: *const u8) {
        // An ELF file ends with its section headers.
        let bytes = unsafe {
            let (start, count) = (image.add(40).cast::<usize>().read_unaligned(), *image.add(60));
            std::slice::from_raw_parts(image, start + 64 * usize::from(count))
        };
        *MODULE.lock().unwrap() = Some(CodeObject::read("module", bytes.into()).unwrap());
    }
    hipModuleLaunchKernel(
        _function: usize, across: c_uint, down: c_uint, deep: c_uint, x: c_uint, y: c_uint, z: c_uint, _lds: c_uint,
        _stream: usize, arguments: &mut [&mut &mut Buffer; 4], _extra: usize
    ) {
        let code = MODULE.lock().unwrap().take().unwrap();
        let launch = Launch::new(&code, &[across, down, deep], &[x, y, z]);
        arguments.iter_mut().fold(launch, |launch, buffer| launch.buffer(buffer)).run().unwrap();
        arguments[0][0] ^= u8::from(std::env::var_os("BROKEN_GPU").is_some());
    }
}
