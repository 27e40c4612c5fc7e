// A dispatch counts the effort that it spends, and leaves the rest of its work to the next once that is enough.

// Effort is measured in visits to records of the hierarchy. Asking a surface's shader is about this many.
static const int SURFACE_EFFORT = 10;

struct Allowance
{
    int first_group;
    uint effort;
};

// The places in `Meter.counts`. Whether a group was left is kept as a maximum, so that all start at zero.
static const int SPENT = 0;
static const int FINISHED = 1;
static const int LEFT = 2;
static const int MOST_GROUPS = 65535;

struct Meter
{
    StructuredBuffer<Allowance> allowance;  // Not a fourth uniform buffer: see workarounds.slang.
    RWStructuredBuffer<Atomic<uint>> counts;

    // A group's place in the whole of the work.
    int place(uint3 group) { return allowance[0].first_group + int(group.x); }

    // Has a group come again in the next dispatch.
    void leave(uint3 group) { counts[LEFT].max(MOST_GROUPS - group.x); }

    // Whether a thread may start. If not, its group is left. The first group always may, so work advances.
    bool admits(uint3 group)
    {
        let admitted = or(group.x == 0, counts[SPENT].load() < allowance[0].effort);
        if (!admitted)
            leave(group);
        return admitted;
    }

    // Rays that meet nothing should not count, or the sky would make effort seem cheap.
    void spend(int effort) { counts[SPENT].add(uint(max(effort, 0))); }

    void finish(uint count) { counts[FINISHED].add(count); }
};
