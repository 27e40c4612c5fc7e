// What a pass is written against. Its Image fields are read from the frame, by their names.
import oneshade.camera;
import oneshade.checks;

// On an Image: it holds the image called `name` as this pass left it in the last frame, and zeros in the first.
[__AttributeUsage(_AttributeTargets.Var)]
struct PreviousAttribute { string name; };

// On a RWStructuredBuffer: it has so many elements, which are zeros as the pass starts. Its steps share it by name.
[__AttributeUsage(_AttributeTargets.Var)]
struct LengthAttribute { int count; };

// Beside [Length]: it keeps its contents from frame to frame.
[__AttributeUsage(_AttributeTargets.Var)]
struct LastingAttribute {};

// An image of the frame. Reads beyond its edge give the nearest pixel.
struct Image
{
    int2 size;
    Texture2D<float4> texels;

    __subscript(int2 xy) -> float4
    {
        get { return checked_texel(texels.Load(int3(clamp(xy, int2(0), size - 1), 0))); }
    }

    // Bilinear, in full precision. (0, 0) is the top left corner and (1, 1) the bottom right.
    float4 sample(float2 uv)
    {
        let at = uv * float2(size) - 0.5;
        let xy = int2(floor(at));
        let t = at - floor(at);
        let top = lerp(this[xy], this[xy + int2(1, 0)], t.x);
        return lerp(top, lerp(this[xy + int2(0, 1)], this[xy + 1], t.x), t.y);
    }
};

// The same for object_id.
struct IdImage
{
    int2 size;
    Texture2D<uint> texels;

    __subscript(int2 xy) -> uint
    {
        get { return texels.Load(int3(clamp(xy, int2(0), size - 1), 0)); }
    }
};

struct Pixel
{
    int2 xy;  // From the top left.
    float2 uv;  // Of its centre.
    Camera camera;

    // The world position of what is seen here, from the `depth` image's value.
    float3 position(float depth) { return camera.position + camera.offset_at(uv * camera.size, depth); }
};

// Returns each pixel of the image that the pass writes.
interface IPixelPass
{
    float4 shade(Pixel p);
};

// Runs once for each pixel, and stores wherever it likes in its WTexture2D field and its buffers.
interface IComputePass
{
    void run(Pixel p);
};

// Vertex `index` of the two triangles of the unit square.
int2 square_corner(uint index) { return (int2(0b011010, 0b110100) >> index) & 1; }

// Vertex `index` of one triangle that covers the picture, at the far plane.
float4 covering_triangle(uint index)
{
    return float4(index == 1 ? 3 : -1, index == 2 ? 3 : -1, 0, 1);
}
