; Each work-item has 16 dwords of `out`.
@shared = internal addrspace(3) global [80 x i32] poison
@primes = internal addrspace(4) constant [8 x i16] [i16 2, i16 3, i16 5, i16 7, i16 11, i16 13, i16 17, i16 -19]

define internal void @put(ptr addrspace(1) %own, i32 %at, i32 %value) {
  %place = getelementptr i32, ptr addrspace(1) %own, i32 %at
  store i32 %value, ptr addrspace(1) %place
  ret void
}

define amdgpu_kernel void @mixed(ptr addrspace(1) %out, i8 %small, i64 %large) {
entry:
  %array = alloca [40 x i16], addrspace(5)
  %id = call i32 @llvm.r600.read.tidig.x()
  %own = getelementptr [16 x i32], ptr addrspace(1) %out, i32 %id
  %seed = mul i32 %id, -1640531535

  %wide = sext i32 %seed to i64
  %product = mul i64 %wide, %large
  %amount = zext i32 %id to i64
  %places = and i64 %amount, 63
  %shifted = ashr i64 %large, %places
  %divisor = or i64 %shifted, 1
  %quotient = udiv i64 %product, %divisor
  store i64 %quotient, ptr addrspace(1) %own
  %number = sitofp i64 %product to float
  %bits = bitcast float %number to i32
  call void @put(ptr addrspace(1) %own, i32 2, i32 %bits)
  %clamped = call i32 @llvm.fptosi.sat.i32.f32(float %number)
  call void @put(ptr addrspace(1) %own, i32 3, i32 %clamped)

  %eighth = and i32 %id, 7
  %entry.place = getelementptr i16, ptr addrspace(4) @primes, i32 %eighth
  %prime = load i16, ptr addrspace(4) %entry.place
  %index = urem i32 %seed, 40
  %element = getelementptr i16, ptr addrspace(5) %array, i32 %index
  store volatile i16 %prime, ptr addrspace(5) %element
  %back = load volatile i16, ptr addrspace(5) %element
  %signed = sext i16 %back to i32
  call void @put(ptr addrspace(1) %own, i32 4, i32 %signed)
  %byte.offset = add i32 %eighth, 20
  %byte = getelementptr i8, ptr addrspace(1) %own, i32 %byte.offset
  store i8 %small, ptr addrspace(1) %byte

  %mine = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store i32 %seed, ptr addrspace(3) %mine
  call void @llvm.r600.group.barrier()
  %mirror = sub i32 79, %id
  %theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %mirror
  %passed = load i32, ptr addrspace(3) %theirs
  %counter = getelementptr i32, ptr addrspace(1) %own, i32 7
  atomicrmw add ptr addrspace(1) %counter, i32 %passed monotonic
  %old = atomicrmw nand ptr addrspace(1) %counter, i32 %seed monotonic
  call void @put(ptr addrspace(1) %own, i32 8, i32 %old)
  br label %outer

outer:
  %a = phi i32 [ %seed, %entry ], [ %b, %next ]
  %b = phi i32 [ %passed, %entry ], [ %mix, %next ]
  %trip = phi i32 [ 0, %entry ], [ %more, %next ]
  %odd = trunc i32 %a to i1
  br i1 %odd, label %inner, label %side

inner:
  %x = phi i32 [ %a, %outer ], [ %half, %stay ], [ %b, %side ]
  %half = lshr i32 %x, 3
  %low = and i32 %half, 31
  %found = icmp eq i32 %low, 9
  br i1 %found, label %done, label %stay

stay:
  %goes.on = icmp ugt i32 %half, 1000
  br i1 %goes.on, label %inner, label %next

side:
  %negative = icmp slt i32 %b, 0
  br i1 %negative, label %inner, label %next

next:
  %got = phi i32 [ %half, %stay ], [ 77, %side ]
  %mix = xor i32 %got, %a
  %more = add i32 %trip, 1
  %again = icmp ult i32 %more, %eighth
  br i1 %again, label %outer, label %done

done:
  %result = phi i32 [ %x, %inner ], [ %mix, %next ]
  call void @put(ptr addrspace(1) %own, i32 9, i32 %result)
  call void @put(ptr addrspace(1) %own, i32 10, i32 %trip)
  ret void
}
