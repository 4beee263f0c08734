// Prints the readings of an INA226 for: kerjoule run --meter /dev/ttyACM0 -- ./app
//
// Wire SDA, SCL, ground and the supply to the Arduino. Put the shunt in the positive lead, with
// IN+ towards the power supply, and IN- and VBUS towards the load. Not yet tried on hardware.
#include <Wire.h>

const float SHUNT_OHM = 0.005;
const uint8_t ADDRESS = 0x40;

const uint8_t CONFIGURATION = 0x00, SHUNT = 0x01, BUS = 0x02, STATUS = 0x06;
const uint16_t MEAN_OF_FOUR = 0x4327; // one reading every 8.8 ms
const uint16_t READY = 0x0008;

// -1 if the chip does not answer.
long readRegister(uint8_t number)
{
    Wire.beginTransmission(ADDRESS);
    Wire.write(number);
    if (Wire.endTransmission() != 0 || Wire.requestFrom(ADDRESS, (uint8_t)2) != 2)
        return -1;
    long high = Wire.read();
    return high << 8 | Wire.read();
}

void setup()
{
    Serial.begin(115200);
    Wire.begin();
    Wire.beginTransmission(ADDRESS);
    Wire.write(CONFIGURATION);
    Wire.write(highByte(MEAN_OF_FOUR));
    Wire.write(lowByte(MEAN_OF_FOUR));
    Wire.endTransmission();
}

void loop()
{
    long status = readRegister(STATUS);
    if (status >= 0 && !(status & READY))
        return;
    unsigned long stamp = millis();
    long shunt = readRegister(SHUNT), bus = readRegister(BUS);
    bool clipped = shunt == 0x7fff || shunt == 0x8000;
    float amps = shunt < 0 || bus < 0 || clipped ? NAN : (int16_t)shunt * 2.5e-6 / SHUNT_OHM;
    Serial.print(stamp);
    Serial.print(" ms ");
    Serial.print(bus * 1.25e-3, 3);
    Serial.print(" V ");
    Serial.print(amps, 4);
    Serial.println(" A");
}
