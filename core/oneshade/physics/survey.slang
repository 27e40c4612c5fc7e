// All that can be asked of a BSDF, in one function that calls each of its methods once, since compiling is
// most of what a check costs. A single direction is an integral of one step.
import oneshade.specimen;
import chart;

enum Operation
{
    Evaluate,
    Sample,
    Integrate,
};

struct Surveyed
{
    float3 value;
    float density;
    float3 direction;
    float2 place;
};

// `w` is the direction l, or the uniform numbers to draw it from. A direction is always given as its image on
// the eye's side of the surface, and is measured there if `side` is 1, or behind if it is -1.
Surveyed survey(Specimen specimen, float3 v, float4 w, float side, Operation operation, Grid grid, int cell)
{
    let point = specimen.seen_from(v);
    let chart = Chart(point.v, false);

    var l = point.frame.to_local(as_direction(w.xyz));
    if (operation == Operation.Sample)
    {
        let drawn = point.bsdf.sample(w);
        l = drawn.direction * float3(1, 1, drawn.lobe == LobeKind.Transmission ? -1 : 1);
    }

    float azimuth_rate;
    let heading = chart.heading((cell / grid.bands + 0.5) / grid.lines, azimuth_rate);
    let points = grid.bands * grid.steps;
    let first = cell % grid.bands * grid.steps;
    var value = float3(0);
    var density = 0.0;
    for (int step = 0; step < grid.steps; step++)
    {
        var weight = 1.0;
        if (operation == Operation.Integrate)
        {
            let h = chart.half_vector(heading, (first + step + 0.5) / points, weight);
            l = reflect(-point.v, h);
            weight *= 4 * dot(point.v, h) * azimuth_rate / (grid.lines * points);
        }
        if (v.z > 0 && l.z > 0)
        {
            let here = point.bsdf.eval_pdf(float3(l.xy, side * l.z));
            value += weight * here.value;
            density += weight * here.density;
        }
    }
    return { value, density, point.frame.to_world(l), chart.locate(unit(point.v + l)) };
}
