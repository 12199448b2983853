; gfx600,gfx900,gfx1030,gfx1100,gfx1201 has s_wqm
; gfx600,gfx900 has image_sample_c_b_o dmask:0x1 da
; gfx1030,gfx1100,gfx1201 has image_sample_c_b_o dmask:0x1 SQ_RSRC_IMG_2D_ARRAY
define amdgpu_ps float @shadow(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s, float %t, float %layer, float %depth) {
  %lit = call float @llvm.amdgcn.image.sample.c.b.o.2darray.f32.f32.f32(i32 1, i32 257, float 0.5, float %depth, float %s, float %t, float %layer, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %lit
}

; With its level given, a sample needs no helper lanes.
; gfx900,gfx1100 lacks s_wqm
; gfx900,gfx1100,gfx1201 has image_sample_l a16 d16
; gfx803 refuses 16-bit gfx803
define amdgpu_ps <2 x half> @narrow(<8 x i32> inreg %image, <4 x i32> inreg %sampler, half %s, half %t) {
  %pair = call <2 x half> @llvm.amdgcn.image.sample.l.2d.v2f16.f16(i32 3, half %s, half %t, half 1.0, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <2 x half> %pair
}

; gfx1030,gfx1100,gfx1201 has image_sample_d_g16
define amdgpu_ps float @slopes(<8 x i32> inreg %image, <4 x i32> inreg %sampler, half %d, float %s) {
  %red = call float @llvm.amdgcn.image.sample.d.3d.f32.f16.f32(i32 1, half %d, half %d, half %d, half %d, half %d, half %d, float %s, float %s, float %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %red
}

; gfx600,gfx900,gfx1100,gfx1201 has image_load_mip dmask:0xf
; gfx600,gfx900,gfx1100,gfx1201 has image_store dmask:0xf
; gfx600,gfx900,gfx1100,gfx1201 has image_atomic_cmpswap dmask:0x3
; gfx942 refuses gfx942 image
define amdgpu_ps float @texels(<8 x i32> inreg %image, i32 %x, i32 %y) {
  %texel = call <4 x float> @llvm.amdgcn.image.load.mip.2d.v4f32.i32(i32 15, i32 %x, i32 %y, i32 1, <8 x i32> %image, i32 0, i32 0)
  call void @llvm.amdgcn.image.store.2d.v4f32.i32(<4 x float> %texel, i32 15, i32 %y, i32 %x, <8 x i32> %image, i32 0, i32 0)
  %old = call i32 @llvm.amdgcn.image.atomic.cmpswap.1d.i32.i32(i32 %x, i32 %y, i32 %x, <8 x i32> %image, i32 0, i32 0)
  %result = bitcast i32 %old to float
  ret float %result
}

; gfx600,gfx900,gfx1030 has v_interp_mov_f32 p0 attr3.z
; gfx600,gfx900,gfx1030 has exp mrt1 done compr vm
define amdgpu_ps void @flat_colour(i32 inreg %primitive) {
  %value = call float @llvm.amdgcn.interp.mov(i32 2, i32 2, i32 3, i32 %primitive)
  %pair = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %value, float 1.0)
  call void @llvm.amdgcn.exp.compr.v2f16(i32 1, i32 15, <2 x half> %pair, <2 x half> %pair, i1 true, i1 true)
  ret void
}

; A wave whose pixels have all gone must still export.
; gfx600,gfx900,gfx1030 has exp null off done vm
; gfx1100,gfx1201 has mrt0 off, off, off, off done
define amdgpu_ps void @cut_out(<8 x i32> inreg %image, <4 x i32> inreg %sampler, ptr addrspace(1) inreg %log, float %s, float %alpha) {
entry:
  br label %again
again:
  %at = phi float [ %s, %entry ], [ %next, %again ]
  %opaque = fcmp ogt float %at, %alpha
  call void @llvm.amdgcn.wqm.demote(i1 %opaque)
  store float %at, ptr addrspace(1) %log
  %next = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %at, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %more = fcmp olt float %next, 0.5
  br i1 %more, label %again, label %end
end:
  %bright = fcmp olt float %next, 2.0
  call void @llvm.amdgcn.kill(i1 %bright)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %next, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}

; Outside HSA no handler would stop the wave.
; gfx900,gfx1100 lacks s_trap
define amdgpu_ps void @trapped(ptr addrspace(1) inreg %log) {
  call void @llvm.trap()
  store i32 1, ptr addrspace(1) %log
  ret void
}

; gfx1100 has exp mrtz off, off, off, off done
define amdgpu_ps void @only_depth(i1 %lives) "amdgpu-color-export"="0" "amdgpu-depth-export"="1" {
  call void @llvm.amdgcn.kill(i1 %lives)
  ret void
}

; gfx900 has exp null
; gfx1030,gfx1100 lacks off, off, off, off
define amdgpu_ps void @no_exports(i1 %lives) "amdgpu-color-export"="0" {
  call void @llvm.amdgcn.kill(i1 %lives)
  ret void
}

; gfx900 has s_movk_i32 s1, 0x8000
define amdgpu_ps float @high_bits(ptr addrspace(6) inreg %table) "amdgpu-32bit-address-high-bits"="0xffff8000" {
  %value = load float, ptr addrspace(6) %table
  ret float %value
}
