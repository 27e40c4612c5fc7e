// All that can be asked of a BRDF, in one kernel that calls each of its methods once, since compiling is
// most of what a check costs. A single direction is an integral of one step.
[shader("compute")]
[numthreads(64, 1, 1)]
void compute(uint3 id : SV_DispatchThreadID)
{
    let request = arrays.request;
    if (id.x >= request.count)
        return;
    let operation = Operation(request.operation + id.z);
    let cell = id.x % (request.lines * request.bands);
    let query = id.x / (request.lines * request.bands);
    let v = given_v(query);
    let point = seen_from(v, id.y, id.z);
    let chart = Chart(point.v, false);

    var l = point.frame.to_local(direction(given_w(query)));
    if (operation == Operation.Sample)
        l = point.bsdf.brdf.sample(point.surface, point.v, given_w(query));

    float azimuth_rate;
    let heading = chart.heading((cell / request.bands + 0.5) / request.lines, azimuth_rate);
    let points = request.bands * request.steps;
    var reflected = float3(0);
    var transmitted = float3(0);
    var density = 0.0;
    for (uint step = 0; step < request.steps + id.z; step++)
    {
        var weight = 1.0;
        if (operation == Operation.Integrate)
        {
            let h = chart.half_vector(heading, (cell % request.bands * request.steps + step + 0.5) / points, weight);
            l = reflect(-point.v, h);
            weight *= 4 * dot(point.v, h) * azimuth_rate / (request.lines * points);
        }
        if (v.z > 0 && l.z > 0)
        {
            reflected += weight * point.bsdf.brdf.eval(point.surface, point.v, l);
            transmitted += weight * point.bsdf.brdf.transmitted(point.surface, point.v, l);
            density += weight * point.bsdf.brdf.pdf(point.surface, point.v, l);
        }
    }

    let at = 4 * (id.y * request.count + id.x);
    put(at, reflected);
    put(at + 1, transmitted);
    put(at + 2, point.frame.to_world(l));
    put(at + 3, float3(density, chart.locate(unit(point.v + l))));
}
