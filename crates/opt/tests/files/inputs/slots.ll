%pair = type { i16, float }

; Copies and fills go piece by piece, and a piece that two paths write becomes a parameter.
define float @fields(ptr addrspace(1) %from, ptr addrspace(1) %to, i1 %overwrite) {
  %first = alloca %pair, addrspace(5)
  %second = alloca %pair, addrspace(5)
  call void @llvm.memset.p5.i64(ptr addrspace(5) %first, i8 0, i64 8, i1 false)
  br i1 %overwrite, label %read, label %done
read:
  call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %first, ptr addrspace(1) align 4 %from, i64 8, i1 false)
  br label %done
done:
  call void @llvm.memcpy.p5.p5.i64(ptr addrspace(5) %second, ptr addrspace(5) %first, i64 8, i1 false)
  call void @llvm.memcpy.p1.p5.i64(ptr addrspace(1) align 4 %to, ptr addrspace(5) %second, i64 8, i1 false)
  %field = getelementptr %pair, ptr addrspace(5) %second, i32 0, i32 1
  %value = load float, ptr addrspace(5) %field
  ret float %value
}

define i32 @indexed(<4 x i32> %elements, i32 %write, i32 %read) {
  %array = alloca [4 x i32], align 16, addrspace(5)
  store <4 x i32> %elements, ptr addrspace(5) %array
  %written = getelementptr i32, ptr addrspace(5) %array, i32 %write
  store i32 7, ptr addrspace(5) %written
  %place = getelementptr i32, ptr addrspace(5) %array, i32 %read
  %value = load i32, ptr addrspace(5) %place
  ret i32 %value
}

define i32 @only_the_plain_slot_goes(ptr addrspace(1) %out) {
  %plain = alloca i32, addrspace(5)
  %escaping = alloca i32, addrspace(5)
  %volatile = alloca i64, addrspace(5)
  store i32 1, ptr addrspace(5) %plain
  store ptr addrspace(5) %escaping, ptr addrspace(1) %out
  store volatile i64 2, ptr addrspace(5) %volatile
  %value = load i32, ptr addrspace(5) %plain
  ret i32 %value
}

declare void @fill(ptr addrspace(5))

; The first two take turns, even in a loop. The third outlives both.
define void @take_turns(i1 %again) {
entry:
  %small = alloca [8 x i32], addrspace(5)
  %large = alloca [32 x i32], addrspace(5)
  %kept = alloca [8 x i32], addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %kept)
  br label %loop
loop:
  call void @llvm.lifetime.start.p5(i64 32, ptr addrspace(5) %small)
  call void @fill(ptr addrspace(5) %small)
  call void @llvm.lifetime.end.p5(i64 32, ptr addrspace(5) %small)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %large)
  call void @fill(ptr addrspace(5) %large)
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %large)
  call void @fill(ptr addrspace(5) %kept)
  br i1 %again, label %loop, label %end
end:
  ret void
}

; The second is still alive when the loop starts the first again.
define void @meet_on_the_way_round(i1 %again) {
entry:
  %first = alloca [8 x i32], addrspace(5)
  %second = alloca [8 x i32], addrspace(5)
  br label %loop
loop:
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %first)
  call void @fill(ptr addrspace(5) %first)
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %first)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %second)
  call void @fill(ptr addrspace(5) %second)
  br i1 %again, label %loop, label %end
end:
  ret void
}
