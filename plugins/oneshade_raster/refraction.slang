// The way of a ray through a solid, from what one fragment can tell: its normal, curvature and thickness.
import oneshade;
import oneshade.scene.fragment;

static const float LEAST_COSINE = 0.2;  // Or a grazing ray's way through a slab has no end.

// Where a ray leaves a solid, as an offset from the camera, and in which direction.
struct Passage
{
    float3 exit;
    float3 direction;
    float length;
};

// What lies behind a fragment is taken for a ball, a slab, or something between.
struct Body
{
    Medium medium;
    float3 entry;
    float3 view;  // Away from the eye.
    float thickness;  // In metres.
    float roundness;  // 1 for a ball whose diameter is the thickness, and 0 for a slab or a thin shell.

    // Call it before any discard, as it looks at neighbouring pixels.
    static Body behind(Fragment here, Medium medium, float3 normal)
    {
        let offset = here.varyings.offset;
        let thickness = medium.thickness * or(here.varyings.scale, 1.0);
        var curvature = 0.0;
        if (SOLID && HAS_NORMAL)
        {
            let along = float2x3(ddx(offset), ddy(offset));
            let turn = dot(ddx(normal), along[0]) + dot(ddy(normal), along[1]);
            curvature = turn / max(dot(along[0], along[0]) + dot(along[1], along[1]), 1e-30);
        }
        // For a ball this product is 2.
        return { medium, offset, -here.to_eye(), thickness, smoothstep(0.4, 1.2, thickness * curvature) };
    }

    // For light of one `band`, as in Medium.
    Passage passage(float3 normal, float band)
    {
        let across = (view - dot(view, normal) * normal) / medium.ior_at(band);
        let cosine = sqrt(max(1 - dot(across, across), square(LEAST_COSINE)));
        let within = unit(across - cosine * normal);
        // A slab's far side undoes the bend, and a ball's doubles it.
        let length = thickness * lerp(1 / cosine, cosine, roundness);
        return { entry + length * within, unit(lerp(view, mirror(view, within), roundness)), length };
    }

    // The share of diffuse light that crosses it. A ball's mean chord is 2/3 of its diameter,
    // and a slab passes about as much as along 1.55 times its thickness.
    float3 diffuse_transmittance() { return medium.transmittance(thickness * lerp(1.55, 2.0 / 3, roundness)); }

    // How far a rough solid spreads light, over how far a thin wall does. Each of its two boundaries
    // turns a ray by ior - 1 times a facet's slope, and the wall by twice that slope.
    float spread() { return min(abs(medium.ior - 1) / sqrt(2.0), 1); }
};
