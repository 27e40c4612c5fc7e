import oneshade;

// How an integral divides the chart: a thread for each of lines × bands cells, and `steps` points in each.
struct Grid
{
    int lines;
    int bands;
    int steps;
};

// Coordinates on the unit square for the half vectors about a view direction. Equal steps in them resolve
// a mirror-like lobe, an anisotropic ridge and a diffuse hemisphere alike, so that integrals need no help
// from a sampler that may itself be wrong.
//
// x is the azimuth. It runs through eight sectors, bounded by the surface's axes and by the view's, where
// ridges lie, and crowds toward their ends. y is the angle from the normal, and crowds toward both limits.
struct Chart
{
    float3 v;
    bool whole;  // All facets that face v, where otherwise only those that reflect it above the horizon.

    static const float QUARTER = PI / 2;
    static const float CROWDING = 2.7;
    static const float STEEPEST = -12;
    static const float FLATTEST = 7;

    static float logistic(float x) { return 1 / (1 + exp(-x)); }

    static float logit(float p) { return log(max(p, 1e-9) / max(1 - p, 1e-9)); }

    // Where the view's axes cut each quadrant.
    float cut()
    {
        let angle = frac(atan2(v.y, v.x + 1e-20) / QUARTER);
        return QUARTER * (min(angle, 1 - angle) < 1e-3 ? 0.5 : angle);
    }

    float limit(float2 heading)
    {
        let lean = atan2(dot(v.xy, heading), v.z);
        return whole ? QUARTER + min(lean, 0) : (QUARTER + lean) / 2;
    }

    // The unit vector at azimuth x, and radians per unit of x.
    float2 heading(float x, out float rate)
    {
        let sector = int(8 * x);
        let t = CROWDING * (2 * frac(8 * x) - 1);
        let p = logistic(exp(t) - exp(-t));
        let width = sector % 2 == 0 ? cut() : QUARTER - cut();
        let angle = sector / 2 * QUARTER + sector % 2 * cut() + width * p;
        rate = width * p * (1 - p) * (exp(t) + exp(-t)) * 16 * CROWDING;
        return normalize(float2(cos(angle), sin(angle)));
    }

    // The half vector at y, and steradians per radian of azimuth and unit of y.
    float3 half_vector(float2 heading, float y, out float rate)
    {
        let p = logistic(lerp(STEEPEST, FLATTEST, y));
        let angle = limit(heading) * p;
        // WGSL lets a sine be 5e-4 off, which is a quarter of the narrowest lobe.
        let sine = angle < 0.3 ? angle * (1 - square(angle) / 6 * (1 - square(angle) / 20)) : sin(angle);
        rate = sine * angle * (1 - p) * (FLATTEST - STEEPEST);
        return normalize(float3(sine * heading, cos(angle)));
    }

    // The coordinates of a half vector.
    float2 locate(float3 h)
    {
        let quadrants = 4 * frac(atan2(h.y, h.x + 1e-20) / (2 * PI));
        let angle = QUARTER * frac(quadrants);
        let second = angle > cut();
        let spread = logit(second ? (angle - cut()) / (QUARTER - cut()) : angle / cut()) / 2;
        let t = clamp(log(spread + sqrt(square(spread) + 1)) / CROWDING, -0.999, 0.999);
        let tilt = logit(atan2(length(h.xy), h.z + 1e-20) / limit(unit(float3(h.xy, 0)).xy));
        return float2((2 * floor(quadrants) + float(second) + (t + 1) / 2) / 8, (tilt - STEEPEST) / (FLATTEST - STEEPEST));
    }
};
