// A first pass stamps each sample with the surface that it shows. A later fragment then knows whether it is seen,
// which no depth test tells a shader that writes to a buffer.

// Thirty bits of depth and 26 of the id. Not every device multisamples integers, so each 14 bits pick one of the
// float16s from 2^-14 up. It is never zero, as a sample of the background is.
float4 stamp_of(float depth, uint id)
{
    let z = asuint(depth);
    let parts = uint4(z, z >> 14, (z >> 28 & 3) | id << 2, id >> 12) & 0x3fff;
    return asfloat(asuint(1.0 / 16384) + (parts << 13));
}
