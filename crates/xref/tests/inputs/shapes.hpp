#pragma once
#define SQUARE(x) ((x) * (x))
#define NEVER_USED 1

namespace geometry {

enum class Unit { Metre, Foot };

class Shape {
public:
    virtual float area() const = 0;
    float scaled(float factor) const { return area() * SQUARE(factor); }
    int count;
};

class Disc : public Shape {
public:
    float area() const override;
    float radius;
};

struct Tally {
    int count;
};

float convert(float length, Unit unit);
float halve(float value);
float halve(double value);

}
