// Darkens creases by how much of their cosine-weighted sky the depth image hides.
// Jimenez et al. 2016, "Practical Real-Time Strategies for Accurate Indirect Occlusion".
// That is found at every `stride`th pixel, pooled over blocks of 4 by 4 such cells, and interpolated.

static const int STEPS = 3;

// Metres to a pixel, at a depth.
float pixel_width(float depth, Camera camera)
{
    return 2 * lerp(1, depth, camera.perspective) / (camera.scale.y * camera.size.y);
}

// The sky that a horizon hides in half a slice: their eq. 7, between it and the tangent plane.
// The normal is given along the eye's direction and across it, and the horizon by its cosine with the eye.
float hidden_below(float horizon, float2 normal)
{
    let rim = float2(horizon, sqrt(saturate(1 - square(horizon))));
    let up = normal / length(normal);
    let sine = dot(rim, up);  // Of its elevation.
    let cosine = clamp(rim.y * up.x - rim.x * up.y, -1, 1);
    return 0.5 * (normal.x * square(sine) + normal.y * (acos(cosine) - sine * cosine));
}

// The change of depth to the next pixel of the same surface, on the side where it goes on most smoothly.
float depth_slope(Image depth, int2 xy, int2 step, float here)
{
    let next = depth[xy + step].r;
    let last = depth[xy - step].r;
    let ahead = abs(2 * next - depth[xy + 2 * step].r - here);
    let back = abs(2 * last - depth[xy - 2 * step].r - here);
    let forward = any(xy - 2 * step < 0) | (ahead < back & all(xy + 2 * step < depth.size));
    return select(forward, next - here, here - last);
}

// How far a point at `depth` is from the plane of a cell, whose pixel lies `offset` from the point's.
float gap_to(float4 cell, float2 offset, float depth) { return abs(cell.y - dot(offset, cell.zw) - depth); }

// Two numbers from 0 to 1 for each cell of a block, so that each looks in other places. They are made of
// orthogonal Latin squares, so a row, column or diagonal that is pooled alone still has an even spread.
float2 interleaved(int2 cell)
{
    let digits = (cell.x & 3) ^ ((int2(0x1320, 0x2130) >> (4 * (cell.y & 3))) & 3);
    return (float2(4 * digits + digits.yx) + 0.5) / 16;
}

// For each cell: the hidden share in two slices, its depth, and the slopes of its depth.
struct Horizons : IPixelPass
{
    float radius;
    float stride;
    Image depth;

    float4 shade(Pixel p)
    {
        var camera = p.camera;  // In its own axes.
        camera.right = float3(1, 0, 0);
        camera.up = float3(0, 1, 0);
        camera.back = float3(0, 0, 1);

        let xy = p.xy * int(stride);
        let centre = float2(xy) + 0.5;
        let z = depth[xy].r;
        let slopes = float2(depth_slope(depth, xy, int2(1, 0), z), depth_slope(depth, xy, int2(0, 1), z));
        let here = camera.offset_at(centre, z);
        let width = pixel_width(z, camera);
        let across = camera.offset_at(centre + float2(1, 0), z + slopes.x) - here;
        let down = camera.offset_at(centre + float2(0, 1), z + slopes.y) - here;
        let normal = unit(cross(unit(down), unit(across)));
        let eye = camera.to_eye(here);
        let reach = select(radius > 0, radius, 0.1 * camera.size.y * width);

        let pattern = interleaved(p.xy);
        var line = direction_at(0, 0.25 * pattern.y).xy;
        var hidden = 0.0;
        [ForceUnroll]
        for (int side = 0; side < 4; side++)  // The halves of two slices.
        {
            line = float2(-line.y, line.x);
            let sideways = Frame.around(eye, float3(line.x, -line.y, 0)).tangent;
            let in_slice = float2(max(dot(normal, eye), 1e-4), dot(normal, sideways));
            let level = -in_slice.y / length(in_slice);
            var horizon = level;
            [ForceUnroll]
            for (int step = 0; step < STEPS; step++)
            {
                let pixels = 1 + reach / width * square((step + pattern.x) / STEPS);
                let there = int2(floor(centre + pixels * line));
                let seen = depth[there].r;
                let toward = (camera.offset_at(float2(there) + 0.5, seen) - here) / reach;
                // What is far in front may well have nothing behind it.
                let nearness = saturate(2 - 2 * dot(toward, toward));
                let direction = unit(toward);
                let hides = all(there >= 0 & there < depth.size) & seen > 0 & dot(direction, normal) > 0.05;
                horizon = max(horizon, select(hides, lerp(level, dot(direction, eye), nearness), level));
            }
            hidden += select(horizon > level, hidden_below(horizon, in_slice), 0);
        }
        return float4(hidden / 2, z, slopes);
    }
};

// The mean of four cells along an axis, leaving out those of other surfaces.
struct Pool : IPixelPass
{
    float2 axis;
    float stride;
    Image cells;

    float4 shade(Pixel p)
    {
        let here = cells[p.xy];
        let edge = 6 * stride * pixel_width(here.y, p.camera);
        var sum = float2(here.x, 1);
        [ForceUnroll]
        for (int i = 0; i < 3; i++)
        {
            let step = axis * (i < 2 ? i - 2 : 1);
            let other = cells[p.xy + int2(step)];
            sum += float2(other.x, 1) * float(other.y > 0 & gap_to(here, -stride * step, other.y) <= edge);
        }
        return float4(sum.x / sum.y, here.yzw);
    }
};

struct AmbientOcclusion : IPixelPass
{
    [Param(1, 0, 4)] float strength;
    [Param(0, 0, 1e6)] float radius;  // In metres; 0 is a tenth of the picture's height.
    float stride;
    Image radiance, depth, cells;

    float4 shade(Pixel p)
    {
        let z = depth[p.xy].r;
        let at = (float2(p.xy) + 1e-3) / stride;  // A division may fall just short of a whole number.
        let per_pixel = 1 / max(pixel_width(z, p.camera), 1e-30);
        var sum = float2(0);
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
        {
            let corner = floor(at) + float2(i & 1, i >> 1);
            let cell = cells[int2(corner)];
            let share = 1 - abs(corner - at);
            let gap = min(gap_to(cell, stride * (corner - at), z) * per_pixel, 1e6);
            sum += float2(cell.x, 1) * share.x * share.y / (1 + square(gap));
        }
        let open = select(z > 0, pow(max(1 - sum.x / sum.y, 1e-6), strength), 1);
        return radiance[p.xy] * float4(float3(open), 1);
    }
};
